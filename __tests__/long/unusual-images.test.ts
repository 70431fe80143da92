// One cluster with all that the usual one lacks: another snapshotter, TLS alone, and a registry image that Docker cannot save.
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { poll } from '../../src/base/poll.ts';
import { incompleteImages, readEntries } from '../../src/docker/image-archive.ts';
import { readArchive } from '../../src/registry/archive.ts';
import { upload } from '../../src/registry/client.ts';
import { blobOf } from '../../src/registry/image.ts';
import { pins } from '../../src/tools/pins.ts';
import { imageBuilder } from '../support/built-images.ts';
import { describeCluster, succeeded } from '../support/cluster.ts';
import { docker, ensureImage } from '../support/docker.ts';
import { testInputs } from '../support/environment.ts';
import { worldWith } from '../support/inputs.ts';
import { runOnNode } from '../support/pods.ts';

const cluster = describeCluster('unusual');
const { sandbox, nodes, kindguard } = cluster;
const { build, built, remove } = imageBuilder(sandbox);
const world = worldWith(process.env);
const original = testInputs.registry_image ?? pins.registryImage;
let registryImage: string;
let isIncomplete: boolean;
let startLog: string;

/** The same layers, compressed another way. Docker's containerd store has them unpacked, and so fetches none. */
async function pullRecompressed(): Promise<string> {
  await ensureImage(original);
  const upstream = await docker(['run', '--detach', '--publish=127.0.0.1::5000', original]);
  try {
    const address = await docker(['port', upstream, '5000']);
    const { config, layers } = await readArchive(
      world,
      { images: [original] },
      mkdtempSync(join(sandbox.folder, 'blobs-')),
    );
    const recompressed = layers.map(({ content, compression }) => {
      const bytes = readFileSync(content);
      return {
        ...blobOf(gzipSync(compression ? gunzipSync(bytes) : bytes, { level: 1 })),
        compression: 'gzip' as const,
      };
    });
    await poll({ within: 30_000, signal: world.signal }, (signal) =>
      upload({ address, signal }, { repository: 'registry', tag: '1' }, { config, layers: recompressed }),
    );
    await docker(['pull', `${address}/registry:1`]);
    return `${address}/registry:1`;
  } finally {
    await docker(['rm', '--force', '--volumes', upstream]);
  }
}

beforeAll(async () => {
  registryImage = await pullRecompressed();
  built.push(registryImage);
  isIncomplete = incompleteImages(await readEntries(world, { images: [registryImage] })).length > 0;
  process.stderr.write(`This Docker saves the registry's image ${isIncomplete ? 'without' : 'with'} its layers\n`);
  const patch = '[plugins."io.containerd.grpc.v1.cri".containerd]\nsnapshotter = "native"';
  const config = JSON.stringify({ nodes: [{ role: 'control-plane' }], containerdConfigPatches: [patch] });
  startLog = succeeded(
    await cluster.up([`--config=${config}`, '--registry=tls', `--registry-image=${registryImage}`]),
  ).stderr;
});
afterAll(async () => {
  await kindguard(['down']);
  await remove();
  sandbox.remove();
});

test('the registry starts from an image that Docker saves without its layers, which load refuses', async () => {
  expect(startLog.includes('its files are taken from a container')).toBe(isIncomplete);
  const { findings } = await kindguard(['load', registryImage]);
  expect(findings).toMatchObject([
    { message: expect.stringContaining(isIncomplete ? 'without its layers' : 'loaded') },
  ]);
});

test("load unpacks for the node's own snapshotter", async () => {
  const snapshots = (name: string) =>
    docker([
      'exec',
      nodes.controlPlane,
      'find',
      `/var/lib/containerd/io.containerd.snapshotter.v1.${name}`,
      '-maxdepth',
      '4',
      '-name',
      'name',
    ]);
  succeeded(await kindguard(['load', await build('native:1')]));
  expect([await snapshots('native'), await snapshots('overlayfs')]).toEqual([expect.stringMatching(/name$/), '']);
  expect(await runOnNode(cluster, nodes.controlPlane, 'native:1', 'cat /name', 'Never')).toBe('native:1');
});

test('the mirror works over TLS alone, and leaves a folder of certificates in force', async () => {
  // The node's own name is in the certificate, so it can stand for a private registry that only has a ca.crt.
  const host = `${nodes.controlPlane}:25443`;
  const script = 'mkdir "/etc/containerd/certs.d/$0"; cat >"/etc/containerd/certs.d/$0/ca.crt"';
  await docker(
    ['exec', '-i', nodes.controlPlane, 'sh', '-c', script, host],
    readFileSync(cluster.session().registry!.tls!.ca, 'utf8'),
  );
  succeeded(await kindguard(['push', '--mirror', await build(`${host}/app:1`, 'mirrored')]));
  await cluster.publish(await build('app:1', 'shadowed'));
  await cluster.publish(await build('app:2', 'upstream'));
  const ran = ['1', '2'].map((tag) => runOnNode(cluster, nodes.controlPlane, `${host}/app:${tag}`, 'cat /name'));
  expect(await Promise.all(ran)).toEqual(['mirrored', 'upstream']);
});
