import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect, createServer, type AddressInfo } from 'node:net';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream';
import { afterAll, describe, expect, test } from '@jest/globals';
import { NotYet, poll } from '../../src/base/poll.ts';
import { storageFolder } from '../../src/registry/manifests.ts';
import { updateSession } from '../../src/session/session.ts';
import { imageBuilder } from '../support/built-images.ts';
import { succeeded, useCluster } from '../support/cluster.ts';
import { runOnNode } from '../support/pods.ts';

const cluster = useCluster('large', ['--workers=0', '--registry=http']);
const layerSize = 100e6;

test('docker pushes eight large layers after an upload was cut off', async () => {
  const { sandbox, docker } = cluster;
  const { address } = cluster.session().registry!.http!;
  const layers = Array.from({ length: 8 }, (_, index) => `layer-${index}`);
  for (const layer of layers) sandbox.write(`image/${layer}`, randomBytes(layerSize));
  const dockerfile = sandbox.write(
    'image/Dockerfile',
    ['FROM scratch', ...layers.map((layer) => `COPY ${layer} /`)].join('\n'),
  );
  const image = `${address}/large:1`;
  await docker(['build', '--quiet', `--tag=${image}`, dirname(dockerfile)]);

  const started = await fetch(`http://${address}/v2/large/blobs/uploads/`, { method: 'POST' });
  const cut = request(started.headers.get('location')!, { method: 'PATCH', headers: { 'content-length': layerSize } });
  await new Promise((resolve) => cut.write(randomBytes(layerSize / 2), resolve));
  await once(cut.destroy(), 'error');

  const pushed = await docker(['push', image]).finally(() => docker(['rmi', image]));
  // The containerd store pushes an attestation too.
  expect(pushed.match(/: Pushed$/gm)?.length).toBeGreaterThanOrEqual(layers.length);
  expect(await (await fetch(`http://${address}/v2/large/tags/list`)).json()).toEqual({ name: 'large', tags: ['1'] });
});

describe('a transfer', () => {
  const { sandbox, docker, kindguard, kubectl } = cluster;
  const node = cluster.nodes.controlPlane;
  const images = imageBuilder(sandbox);
  const build = (tag: string) => images.build(tag, tag, randomBytes(20e6));
  const run = (image: string, pullPolicy?: string) => runOnNode(cluster, node, image, 'cat /name', pullPolicy);
  const onNode = (script: string) => docker(['exec', node, 'bash', '-ec', script]);
  const failure = (message: RegExp) => ({ code: 1, findings: [{ message: expect.stringMatching(message) }] });
  const until = (attempt: () => Promise<unknown>) =>
    poll({ within: 60_000, signal: new AbortController().signal }, attempt);
  afterAll(images.remove);

  /** Pushes through a proxy that hangs up on a client when `cuts` says so. */
  async function mirrorThrough(image: string, cuts: (chunk: Buffer, received: number) => boolean) {
    const { registry } = cluster.session();
    const proxy = createServer((client) => {
      const server = connect(Number(registry!.http!.address.split(':')[1]), '127.0.0.1');
      pipeline(client, server, client, () => undefined);
      client.on('data', (chunk: Buffer) => cuts(chunk, client.bytesRead) && client.resetAndDestroy());
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const address = `localhost:${(proxy.address() as AddressInfo).port}`;
    updateSession(cluster.session(), { registry: { http: { ...registry!.http!, address } } });
    try {
      return await kindguard(['push', '--mirror', image]);
    } finally {
      updateSession(cluster.session(), { registry });
      proxy.close();
    }
  }

  test('to a registry that Docker cannot reach goes through docker save', async () => {
    // Docker tries TLS first, whose first byte is 22.
    const isDocker = (chunk: Buffer, received: number) =>
      received === chunk.length && (chunk[0] === 22 || /^user-agent:/im.test(String(chunk)));
    const { stderr } = succeeded(await mirrorThrough(await build('unreached.test/app:1'), isDocker));
    expect(stderr).toContain('Docker could not push');
    expect(await run('unreached.test/app:1')).toBe('unreached.test/app:1');
  });

  test('to the registry that is cut off says so, and the next one works', async () => {
    const image = await build('cut.test/app:1');
    expect(await mirrorThrough(image, (_, received) => received > 10e6)).toMatchObject(
      failure(/^the push to \S+ failed/),
    );
    succeeded(await kindguard(['push', '--mirror', image]));
    expect(await run(image)).toBe(image);
  });

  test('to a node that is killed halfway leaves no image, and the next one works', async () => {
    const image = await build('killed:1');
    // A Docker that cannot push, and whose own stream stalls inside the large layer.
    const stalling =
      '#!/bin/sh\nPATH=${PATH#*:}\n[ "$1" != push ] || exit 1\n[ "$1" = save ] || exec docker "$@"\ndocker "$@" | head -c 15000000\nsleep 60\n';
    const env = { PATH: `${dirname(sandbox.write('bin/docker', stalling, 0o755))}:${sandbox.env.PATH}` };
    const loading = sandbox.start(['load', image], { env, format: 'text' });
    let log = '';
    loading.stderr.on('data', (chunk: Buffer) => (log += String(chunk)));
    await until(() => (/killed:1: 15 MB read/.test(log) ? Promise.resolve() : Promise.reject(new NotYet(log))));
    loading.kill('SIGINT');
    expect(await loading).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('cancelled by SIGINT') });
    expect(await onNode('ctr --namespace=k8s.io images list --quiet')).not.toContain('killed');

    succeeded(await kindguard(['load', image]));
    expect(await run(image, 'Never')).toBe(image);
  });

  test("that fills a node's disk says so, and works once there is room", async () => {
    const image = await build('full:1');
    const content = '/var/lib/containerd/io.containerd.content.v1.content';
    await onNode(`mount --types=tmpfs --options=size=5m small ${content}; mkdir ${content}/ingest`);
    const refused = await kindguard(['load', image]);
    await onNode(`umount --lazy ${content}`);
    expect(refused).toMatchObject(failure(/^disk full: \S+ could not import/));
    succeeded(await kindguard(['load', image]));
    expect(await run(image, 'Never')).toBe(image);
  });

  test("that fills the registry's disk says so, and works once there is room", async () => {
    const image = await build('full.test/app:1');
    await onNode(`mount --types=tmpfs --options=size=15m small ${storageFolder}`);
    await kubectl(['delete', 'pods', '--all', '--namespace=kindguard']);
    await until(() => fetch(`http://${cluster.session().registry!.http!.address}/v2/`));
    expect(await kindguard(['push', '--mirror', image])).toMatchObject(failure(/^disk full: the registry/));
    await onNode(`mount --options=remount,size=200m ${storageFolder}`);
    succeeded(await kindguard(['push', '--mirror', image]));
    expect(await run(image)).toBe(image);
  });
});
