import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { silentLog } from '../../src/base/world.ts';
import { clusterContainers } from '../../src/docker/containers.ts';
import { emptyImageStores } from '../../src/docker/empty-image-store.ts';
import { pins } from '../../src/tools/pins.ts';
import { docker, ensureImage } from '../support/docker.ts';
import { testInputs } from '../support/environment.ts';
import { createSandbox } from '../support/sandbox.ts';

const name = 'image-store';
const store = '/var/lib/containerd';
const image = testInputs.node_image ?? pins.nodeImages[pins.kind]?.[0] ?? '';
const world = { env: process.env, log: silentLog, signal: new AbortController().signal };
const sandbox = createSandbox();

/** A node with kind's label and volume that does not boot, and whose volume starts empty: it is there in a moment. */
async function startNode(...mounts: string[]): Promise<void> {
  const volume = mounts.some((mount) => mount.endsWith('=/var')) ? [] : ['type=volume,volume-nocopy,target=/var'];
  const flags = [...volume, ...mounts].map((mount) => `--mount=${mount}`);
  const label = `--label=io.x-k8s.kind.cluster=${name}`;
  await docker(['run', '--detach', `--name=${name}`, label, ...flags, '--entrypoint=sleep', image, '600']);
}

beforeAll(() => ensureImage(image));
afterEach(() => docker(['rm', '--force', '--volumes', name]));
afterAll(() => sandbox.remove());

test("a node's own images are deleted, and nothing beside them", async () => {
  await startNode();
  await docker(['exec', name, 'bash', '-c', `mkdir -p ${store}/blobs; touch ${store}/blobs/{1..500} /var/lib/other`]);
  await emptyImageStores(world, await clusterContainers(world, name));
  expect(await docker(['exec', name, 'find', '/var', '-type', 'f'])).toBe('/var/lib/other');
});

test.each([
  ['/var', 'lib/containerd/layer'],
  ['/var/lib', 'containerd/layer'],
  [store, 'layer'],
  [`${store}/cache`, 'layer'],
])('a folder of the host that is mounted at %s keeps its files', async (target, path) => {
  const folder = target.replaceAll('/', '-');
  const file = sandbox.write(join(folder, path), 'kept');
  await startNode(`type=bind,source=${join(sandbox.folder, folder)},target=${target}`);
  expect(await docker(['exec', name, 'find', store, '-type', 'f'])).toBe(join(target, path));
  await emptyImageStores(world, await clusterContainers(world, name));
  expect(existsSync(file)).toBe(true);
});
