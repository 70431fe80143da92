// Each way in which a job could run another image than the one that it built: prevented, or caught by the guard.
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { poll } from '../../src/base/poll.ts';
import { pins } from '../../src/tools/pins.ts';
import { imageBuilder } from '../support/built-images.ts';
import { describeCluster, succeeded } from '../support/cluster.ts';
import { docker, ensureImage } from '../support/docker.ts';
import { testInputs } from '../support/environment.ts';
import { imageJob } from '../support/image-jobs.ts';

const anotherImage = [{ outcome: 'fail', message: expect.stringMatching(/^1 container ran another image/) }];
const oldBuild = [{ outcome: 'fail', message: expect.stringMatching(/^1 container ran an old build/) }];

/** A cluster of one node, for which `published.test` is a registry beside it. */
function useJob(name: string, flags: () => Promise<string[]>, config = {}) {
  const cluster = describeCluster(name);
  const images = imageBuilder(cluster.sandbox);
  const job = imageJob(cluster, cluster.nodes.controlPlane);
  const upstream = `${name}-published`;
  beforeAll(async () => {
    const hosts = `server = "http://${upstream}:5000"\n[host]\n`;
    const hostPath = dirname(dirname(cluster.sandbox.write('certs.d/published.test/hosts.toml', hosts)));
    const nodes = [{ role: 'control-plane', extraMounts: [{ hostPath, containerPath: '/etc/containerd/certs.d' }] }];
    const patch = '[plugins."io.containerd.grpc.v1.cri".registry]\nconfig_path = "/etc/containerd/certs.d"';
    const whole = JSON.stringify({ nodes, containerdConfigPatches: [patch], ...config });
    succeeded(await cluster.up([`--config=${whole}`, ...(await flags())]));
    const image = testInputs.registry_image ?? pins.registryImage;
    await ensureImage(image);
    await docker(['run', '--detach', `--name=${upstream}`, '--network=kind', '--publish=127.0.0.1::5000', image]);
  });
  afterAll(async () => {
    await docker(['rm', '--force', '--volumes', upstream]);
    await cluster.kindguard(['down']);
    await images.remove();
    cluster.sandbox.remove();
  });
  return {
    ...cluster,
    ...images,
    ...job,
    /** Returns its name on `published.test`, and the one that it has in Docker. */
    publishUpstream: async (path: string, content = 'published') => {
      const local = await images.build(`${await docker(['port', upstream, '5000'])}/${path}`, content);
      await poll({ within: 30_000, signal: new AbortController().signal }, () => docker(['push', local]));
      return { name: `published.test/${path}`, local };
    },
    save: async (image: string, file: string) => {
      await docker(['save', `--output=${join(cluster.sandbox.folder, file)}`, image]);
      return file;
    },
  };
}

describe('with the registry', () => {
  const atStart = ['published.test/at-start', 'raced:1', 'rebuilt-late:1', 'reloaded:1', 'by-kind:1', 'same:1'];
  const job = useJob(
    'built',
    async (): Promise<string[]> => {
      for (const image of atStart) await job.build(image, `${image} v1`);
      const archive = await job.save(await job.build('archived:1', 'archived v1'), 'at-start.tar');
      return [`--load-images=${[...atStart, archive].join('\n')}`];
    },
    // On by default from Kubernetes 1.35.
    { featureGates: { KubeletEnsureSecretPulledImages: true } },
  );
  const { build, run, kindguard, findingsAbout, publishUpstream, save } = job;
  const underEachPolicy = async (image: string) => [
    await run(image, 'Never'),
    ...(await Promise.all([run(image, 'IfNotPresent'), run(image, 'Always')])),
  ];

  test('an image of load_images runs in place of the published one, under each pull policy', async () => {
    const { name } = await publishUpstream('at-start');
    expect(await underEachPolicy(name)).toEqual(Array(3).fill(`${name} v1`));
  });

  test('a load replaces a mirrored image, from Docker and from an archive, and a mirror replaces a load', async () => {
    const name = 'published.test/mixed:1';
    succeeded(await kindguard(['push', '--mirror', await build(name, 'v1')]));
    expect(await run(name, 'Always')).toBe('v1');
    succeeded(await kindguard(['load', await build(name, 'v2')]));
    expect(await run(name, 'Always')).toBe('v2');
    succeeded(await kindguard(['load', await save(await build(name, 'v3'), 'mixed.tar')]));
    expect(await run(name, 'Always')).toBe('v3');
    succeeded(await kindguard(['push', '--mirror', await build(name, 'v4')]));
    expect(await underEachPolicy(name)).toEqual(['v4', 'v4', 'v4']);
    expect(await findingsAbout(name)).toEqual([]);
  });

  test("a load or push under one of the registry's names holds for the others, until docker push moves the tag", async () => {
    const { http, tls } = job.session().registry!;
    const [local, service] = [`${http!.address}/own:1`, `${tls!.service}/own:1`];
    await job.publish(await build('own:1', 'own v1'));
    expect(await run(service, 'IfNotPresent')).toBe('own v1');
    succeeded(await kindguard(['load', await build(local, 'own v2')]));
    expect(await run(service, 'IfNotPresent')).toBe('own v2');
    await docker(['push', await build(local, 'own v3')]);
    expect(await run(local, 'Always')).toBe('own v3');
    expect([...(await findingsAbout(local)), ...(await findingsAbout(service))]).toEqual([]);
  });

  test('the guard catches a stale image where only docker push was used', async () => {
    const name = `${job.session().registry!.http!.address}/plain:1`;
    for (const version of ['plain v1', 'plain v2']) {
      await docker(['push', await build(name, version)]);
      expect(await run(name, 'IfNotPresent')).toBe('plain v1');
    }
    expect(await findingsAbout(name)).toMatchObject(anotherImage);
  });

  test('the guard catches a build that ended after load_images, of an image and of an archive', async () => {
    await build('raced:1', 'v2');
    await save(await build('archived:1', 'v2'), 'at-start.tar');
    expect(await Promise.all([run('raced:1', 'Never'), run('archived:1', 'Never')])).toEqual([
      'raced:1 v1',
      'archived v1',
    ]);
    expect([await findingsAbout('raced:1'), await findingsAbout('archived:1')]).toMatchObject([oldBuild, oldBuild]);
  });

  test('it is silent for a rebuild after the tests, of the same content, or that is loaded in the end', async () => {
    await build('same:1', 'same:1 v1');
    for (const image of ['reloaded:1', 'by-kind:1']) await build(image, `${image} v2`);
    const names = ['rebuilt-late:1', 'same:1', 'reloaded:1', 'by-kind:1'];
    expect(await Promise.all(names.map((each) => run(each, 'Never')))).toEqual(names.map((each) => `${each} v1`));
    await build('rebuilt-late:1', 'v2');
    succeeded(await kindguard(['load', 'reloaded:1']));
    await execa(job.session().tools!.kind, ['load', 'docker-image', `--name=${job.name}`, 'by-kind:1']);
    expect(await run('by-kind:1', 'Never')).toBe('by-kind:1 v2');
    const { findings } = await kindguard(['guard', 'images']);
    expect(findings.filter(({ subject }) => names.includes(subject))).toEqual([]);
  });

  test('an image that the kubelet has pulled runs once it is tagged again and loaded', async () => {
    const { name, local } = await publishUpstream('pulled:1', 'pulled');
    expect(await run(name, 'IfNotPresent')).toBe('pulled');
    job.built.push('retagged:1');
    await docker(['tag', local, 'retagged:1']);
    const { stderr } = succeeded(await kindguard(['load', 'retagged:1']));
    expect(stderr).toContain('its kubelet restarts');
    expect(await underEachPolicy('retagged:1')).toEqual(['pulled', 'pulled', 'pulled']);
  });

  test('and one that the kubelet pulls only after the load', async () => {
    const { name, local } = await publishUpstream('pulled:2', 'pulled later');
    job.built.push('later:2');
    await docker(['tag', local, 'later:2']);
    succeeded(await kindguard(['load', 'later:2']));
    expect(await run(name, 'IfNotPresent')).toBe('pulled later');
    // This shows that the kubelet does verify.
    await job.kubectl(['run', 'refused', '--image=later:2', '--image-pull-policy=Never']);
    const reason = '{.status.containerStatuses[0].state.waiting.reason}';
    await job.kubectl(['wait', 'pod/refused', `--for=jsonpath=${reason}=ErrImageNeverPull`]);
    await job.kubectl(['delete', 'pod/refused']);
    expect(await run('later:2', 'IfNotPresent')).toBe('pulled later');
    expect(await findingsAbout('later:2')).toEqual([]);
  });

  test('a load or push that is killed cannot remove its tag in Docker', async () => {
    await build('killed:1');
    for (const command of ['load', 'push']) await job.killInPush([command, 'killed:1'], 'SIGKILL');
    expect(await job.stagingTags()).toHaveLength(2);
  });

  test('down removes those tags, and fails for the published image that ran while the registry was down', async () => {
    const { name } = await publishUpstream('down:1');
    succeeded(await kindguard(['push', '--mirror', await build(name, 'mirrored')]));
    await job.kubectl(['delete', 'daemonset/registry', '--namespace=kindguard', '--cascade=foreground']);
    expect(await run(name, 'Always')).toBe('published');

    const { id } = job.session();
    const { code, findings } = await kindguard(['down']);
    expect([code, findings.filter(({ subject }) => subject === name)]).toMatchObject([1, anotherImage]);
    expect(await job.stagingTags(id)).toEqual([]);
  });
});

describe('with no registry', () => {
  const { build, run, kindguard, findingsAbout, publishUpstream } = useJob('unserved', () =>
    Promise.resolve(['--registry=false']),
  );

  test('the guard is silent for an upgrade from the published image, and catches a pull of it after the load', async () => {
    const { name } = await publishUpstream('app:latest');
    expect(await run(name, 'Always')).toBe('published');
    succeeded(await kindguard(['load', await build(name, 'built')]));
    expect(await run(name, 'IfNotPresent')).toBe('built');
    expect(await kindguard(['guard', 'images'])).toMatchObject({ code: 0, findings: [{ outcome: 'pass' }] });

    expect(await run(name, 'Always')).toBe('published');
    expect(await findingsAbout(name)).toMatchObject(anotherImage);
  });

  test('the guard knows the loaded image when it is pulled under another manifest', async () => {
    const { name, local } = await publishUpstream('same:1', 'same');
    await build(name, 'same');
    await docker(['tag', local, name]);
    succeeded(await kindguard(['load', name]));
    expect(await run(name, 'Always')).toBe('same');
    expect(await findingsAbout(name)).toEqual([]);
  });
});
