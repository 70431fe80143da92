import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { messageOf } from '../../../src/base/errors.ts';
import { blobPath } from '../../../src/docker/image-archive.ts';
import { streamImages } from '../../../src/docker/node-images.ts';
import { hostArchitecture } from '../../../src/docker/platform.ts';
import { blobOf } from '../../../src/registry/image.ts';
import type { ClusterNode } from '../../../src/session/session.ts';
import { worldWith } from '../../support/inputs.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';
import { entriesOf, tarOf } from '../../support/tar.ts';

// A test says what Docker saves and what each node has or does, by files that are named after them.
const docker = `#!/bin/bash
cd "$(dirname "$0")"
case "$*" in
  save*) echo "$*" >>saves; cat saved; [[ ! -e save.sh ]] || . ./save.sh ;;
  *' df '*) cat free ;;
  *'content list'*) cat "$2.blobs" 2>/dev/null || true ;;
  *import*) echo "\${*: -2}" >"$3.flags"; [[ ! -e $3.sh ]] || . "./$3.sh"; cat >"$3.tar" ;;
esac`;

const nodes: ClusterNode[] = [
  { name: 'plane', role: 'control-plane' },
  { name: 'worker', role: 'worker' },
];
const blobs = { 'blobs/sha256/base': 'b'.repeat(3e6), 'blobs/sha256/top': 'top', 'blobs/sha256/config': '{}' };
const manifest = { Config: 'blobs/sha256/config', Layers: ['blobs/sha256/base', 'blobs/sha256/top'] };
const image = { 'manifest.json': JSON.stringify([{ ...manifest, RepoTags: ['app:1'] }]), ...blobs, 'oci-layout': '{}' };

let sandbox: Sandbox;
beforeEach(async () => {
  sandbox = createSandbox();
  sandbox.write('docker', docker, 0o755);
  sandbox.write('free', '1000000000');
  sandbox.write('saved', await tarOf(image));
});
afterEach(() => sandbox.remove());

const read = (name: string) => readFileSync(join(sandbox.folder, name));
const received = (node: string) => entriesOf(read(`${node}.tar`));
const load = (...sources: string[]) =>
  streamImages(worldWith({ PATH: `${sandbox.folder}:${process.env.PATH}` }), nodes, sources).then(
    () => 'loaded',
    messageOf,
  );
const gotName = (node: string) =>
  existsSync(join(sandbox.folder, `${node}.tar`)) && read(`${node}.tar`).includes('app:1');

test('each node gets the blobs that it lacks, from one save of all images', async () => {
  sandbox.write('worker.blobs', 'sha256:other\nsha256:base\n');
  expect(await load('app:1', 'other')).toBe('loaded');
  expect(await received('plane')).toEqual(image);
  expect(await received('worker')).toEqual({ ...image, 'blobs/sha256/base': undefined });
  expect(String(read('saves'))).toBe('save -- app:1 other:latest\n');
  expect(['plane', 'worker'].map((node) => read(`${node}.flags`).includes('--no-unpack'))).toEqual([true, false]);
});

test("a compressed archive in Docker's legacy layout arrives with its folders and links", async () => {
  const tar = await tarOf({
    'a/': { type: 'directory' },
    'a/layer.tar': 'layer',
    'a/empty': '',
    'b/layer.tar': { type: 'symlink', linkname: '../a/layer.tar' },
    'manifest.json': image['manifest.json'],
  });
  expect(await load(sandbox.write('legacy.tgz', gzipSync(tar)))).toBe('loaded');
  expect(await received('worker')).toEqual(await entriesOf(tar));
});

test('a node that has dropped a blob since it listed it gets the whole archive', async () => {
  sandbox.write('worker.blobs', 'sha256:base\n');
  sandbox.write('worker.sh', 'rm worker.sh; cat >/dev/null; echo "content digest sha256:base: not found" >&2; exit 1');
  expect(await load('app:1')).toBe('loaded');
  expect(await received('worker')).toEqual(image);
});

test.each<[string, () => unknown, RegExp]>([
  [
    'Docker breaks off inside a layer',
    () => [sandbox.write('saved', read('saved').subarray(0, 2e6)), sandbox.write('save.sh', 'echo gone >&2; exit 1')],
    /^docker save exited with 1: gone$/,
  ],
  ['Docker fails at the very end', () => sandbox.write('save.sh', 'exit 1'), /^docker save exited with 1/],
  [
    'Docker leaves out the layers',
    async () => sandbox.write('saved', await tarOf({ 'manifest.json': image['manifest.json'] })),
    /^Docker saved app:1 without its layers/,
  ],
  [
    'a node stops reading',
    () => sandbox.write('worker.sh', 'head -c 100000 >/dev/null; echo no space left on device >&2; exit 1'),
    /^disk full: worker could not import the image/,
  ],
  ['there is room for one copy only', () => sandbox.write('free', '4000000'), /^disk full: app:1 takes at least/],
])('when %s, that is the error, and no node gets the name', async (_, arrange, message) => {
  await arrange();
  expect(await load('app:1')).toMatch(message);
  expect(['plane', 'worker'].filter(gotName)).toEqual([]);
});

test.each<[string, () => Promise<Buffer>]>([
  ['could not be loaded: Unexpected end of data', () => Promise.resolve(read('saved').subarray(0, 2e6))],
  ['holds no image with a name', () => tarOf({ ...image, 'manifest.json': JSON.stringify([manifest]) })],
  ['holds no image with a name', () => tarOf(blobs)],
])('an archive that %s is no success', async (message, bytes) => {
  expect(await load(sandbox.write('app.tar', await bytes()))).toContain(`app.tar ${message}`);
  expect(['plane', 'worker'].filter(gotName)).toEqual([]);
});

/** An OCI layout whose index names these platforms. It holds those that are `true`. */
function layoutOf(platforms: Record<string, boolean>, name = 'docker.io/library/app:1'): Promise<Buffer> {
  const files: Record<string, string> = { 'oci-layout': '{}' };
  const add = (document: object, isHeld = true) => {
    const { digest, size, content } = blobOf(Buffer.from(JSON.stringify(document)));
    if (isHeld) files[blobPath({ digest })] = String(content);
    return { digest, size };
  };
  const manifests = Object.entries(platforms).map(([text, isHeld]) => {
    const [os, architecture] = text.split('/');
    const platform = { os, architecture };
    return { ...add({ config: add(platform, isHeld), layers: [] }, isHeld), platform };
  });
  const annotations = { 'org.opencontainers.image.ref.name': name };
  const index = JSON.stringify({ manifests: [{ ...add({ manifests }), annotations }] });
  return tarOf({ ...files, 'index.json': index });
}

const native = `linux/${hostArchitecture}`;

test.each<[string, () => Promise<Buffer>]>([
  ['linux/s390x', () => tarOf({ ...image, 'blobs/sha256/config': '{"os":"linux","architecture":"s390x"}' })],
  ['linux/s390x', () => layoutOf({ 'linux/s390x': true, [native]: false, 'unknown/unknown': true })],
  [`windows/${hostArchitecture}`, () => layoutOf({ [`windows/${hostArchitecture}`]: true })],
])('an archive that holds only %s is refused, and no node gets the name', async (platform, bytes) => {
  expect(await load(sandbox.write('app.tar', await bytes()))).toContain(
    `app:1" is built for ${platform}, and the nodes are ${native}`,
  );
  expect(['plane', 'worker'].filter(gotName)).toEqual([]);
});

test("an archive that holds the nodes' platform among others is loaded, under its name in full", async () => {
  const archive = await layoutOf({ 'linux/s390x': true, [native]: true }, 'app:1');
  expect(await load(sandbox.write('app.tar', archive))).toBe('loaded');
  expect(String(read('worker.tar'))).toContain('"io.containerd.image.name":"docker.io/library/app:1"');
});
