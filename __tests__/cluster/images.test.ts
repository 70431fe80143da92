import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { storageFolder } from '../../src/registry/manifests.ts';
import { imageBuilder } from '../support/built-images.ts';
import { succeeded } from '../support/cluster.ts';
import { docker } from '../support/docker.ts';
import { imageJob } from '../support/image-jobs.ts';
import { useSharedCluster } from '../support/shared-cluster.ts';

const cluster = useSharedCluster();
const { sandbox, nodes, kindguard } = cluster;
const { build, buildForeign, remove } = imageBuilder(sandbox);
const { run, findingsAbout, killInPush, stagingTags } = imageJob(cluster, nodes.worker);
const inRegistry = (path: string) => `${cluster.session().registry!.http!.address}/${path}`;
afterAll(remove);

test('a loaded image runs in place of the published one, though the pod always pulls', async () => {
  const name = 'published.test/upgraded:latest';
  // The node finds that host's images in a part of the cluster's own registry.
  const hosts = `server = "http://${nodes.controlPlane}:25000/v2/published"\noverride_path = true\n[host]\n`;
  const script = 'mkdir -p "$0"; cat >"$0/hosts.toml"';
  await docker(['exec', '-i', nodes.worker, 'sh', '-c', script, '/etc/containerd/certs.d/published.test'], hosts);
  await cluster.publish(await build('published/upgraded:latest', 'published'));
  expect(await run(name, 'Always')).toBe('published');

  succeeded(await kindguard(['load', await build(name, 'loaded')]));
  expect(await run(name, 'Always')).toBe('loaded');
  expect(await findingsAbout(name)).toEqual([]);
});

test('a second push replaces the image on a node, and the guard catches a docker push that does not', async () => {
  const name = inRegistry('repeated:dev');
  await cluster.publish(await build('repeated:dev', 'v1'));
  expect(await run(name, 'IfNotPresent')).toBe('v1');
  await cluster.publish(await build('repeated:dev', 'v2'));
  expect(await run(name, 'IfNotPresent')).toBe('v2');

  try {
    await docker(['push', await build(name, 'v3')]);
    expect(await run(name, 'IfNotPresent')).toBe('v2');
    expect(await findingsAbout(name)).toMatchObject([
      { outcome: 'fail', message: expect.stringMatching(/^1 container ran another image/) },
    ]);
  } finally {
    // The guard then knows of no such push, and the next file on this cluster does not get the failure.
    await docker(['exec', nodes.controlPlane, 'rm', '-r', `${storageFolder}/docker/registry/v2/repositories/repeated`]);
  }
});

test('load and push refuse an image for another platform, and an archive of it', async () => {
  const archive = join(sandbox.folder, 'foreign.tar');
  await docker(['save', `--output=${archive}`, await buildForeign('foreign:1')]);
  const calls = ['load', 'push'].flatMap((command) => ['foreign:1', archive].map((each) => kindguard([command, each])));
  for (const call of await Promise.all(calls))
    expect(call).toMatchObject({ code: 2, findings: [{ message: expect.stringContaining('built for linux/s390x') }] });
  expect(await docker(['exec', nodes.worker, 'ctr', '--namespace=k8s.io', 'images', 'list'])).not.toContain('foreign');
});

test('a load or push that is cancelled leaves no tag in Docker', async () => {
  await build('cancelled:1');
  for (const command of ['load', 'push']) await killInPush([command, 'cancelled:1'], 'SIGTERM');
  expect(await stagingTags()).toEqual([]);
});
