import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { messageOf } from '../../../src/base/errors.ts';
import { readArchive } from '../../../src/registry/archive.ts';
import { blobOf, imageOfFiles, manifestOf, writeArchive } from '../../../src/registry/image.ts';
import { useSandbox, worldWith } from '../../support/inputs.ts';
import { tarOf } from '../../support/tar.ts';

const sandbox = useSandbox();
const digestOf = (content: string | Buffer) => blobOf(Buffer.from(content)).digest;
const read = (bytes: Buffer) =>
  readArchive(worldWith({}), { file: sandbox.write('image.tar', bytes) }, mkdtempSync(join(sandbox.folder, 'blobs-')));

const legacy = (...Layers: string[]) => ({
  './config.json': 'config',
  'a/layer.tar': 'layer',
  'manifest.json': JSON.stringify([{ Config: 'config.json', Layers }]),
});
const plainLayer = { digest: digestOf('layer'), size: 5, compression: undefined };

test("Docker's legacy layout is read, compressed or not", async () => {
  const tar = await tarOf(legacy('a/layer.tar'));
  for (const bytes of [tar, gzipSync(tar), zstdCompressSync(tar)]) {
    expect(await read(bytes)).toMatchObject({ config: { digest: digestOf('config') }, layers: [plainLayer] });
  }
});

test.each([
  ['symlink', '../a/layer.tar'],
  ['link', 'a/layer.tar'],
] as const)('a layer that is repeated as a %s is read', async (type, linkname) => {
  const tar = await tarOf({ ...legacy('a/layer.tar', 'b/layer.tar'), 'b/layer.tar': { type, linkname } });
  expect((await read(tar)).layers).toMatchObject([plainLayer, plainLayer]);
});

test('an OCI index is followed past attestations and platforms that were never pulled', async () => {
  const layers = [gzipSync('layer'), Buffer.from('28b52ffd00', 'hex')];
  const reference = (content: string | Buffer, os?: string) => ({ digest: digestOf(content), platform: os && { os } });
  const manifest = JSON.stringify({ config: reference('config'), layers: layers.map((each) => reference(each)) });
  const attestation = JSON.stringify({ config: reference('{}') });
  const index = JSON.stringify({
    manifests: [reference('absent', 'linux'), reference(attestation, 'unknown'), reference(manifest, 'linux')],
  });
  const blobs = [...layers, 'config', '{}', manifest, attestation, index];
  const tar = await tarOf({
    ...Object.fromEntries(blobs.map((blob) => [`blobs/${digestOf(blob).replace(':', '/')}`, blob])),
    'index.json': JSON.stringify({ manifests: [reference(index)] }),
  });
  expect(await read(tar)).toMatchObject({
    config: { digest: digestOf('config') },
    layers: [{ compression: 'gzip' }, { compression: 'zstd' }],
  });
});

test('an image that is written and read again has the same digest, as have the same files', async () => {
  const file = join(sandbox.folder, 'written.tar');
  await writeArchive(await imageOfFiles({ '/etc/a': 'é' }), 'localhost:5000/a:1', file);
  const again = await read(readFileSync(file));
  expect(manifestOf(again).digest).toBe(manifestOf(await imageOfFiles({ 'etc/a': 'é' })).digest);
});

test.each<[string, () => Promise<Buffer>]>([
  ['it has no b/layer.tar', () => tarOf(legacy('b/layer.tar'))],
  ['it has no index.json', () => tarOf({ 'etc/passwd': 'a file system, as "docker export" writes it' })],
  ['it holds 2 images', () => tarOf({ 'manifest.json': '[{}, {}]' })],
  ['it has no b', () => tarOf({ ...legacy('b'), b: { type: 'symlink', linkname: sandbox.write('outside', 'a') } })],
  ['Unexpected end of data', async () => (await tarOf(legacy('a/layer.tar'))).subarray(0, 514)],
  ['Invalid tar header', () => Promise.resolve(Buffer.from('FROM scratch\n'.repeat(99)))],
])('an archive is refused: %s', async (cause, bytes) => {
  const message = await read(await bytes()).then(() => 'accepted', messageOf);
  expect(message).toContain(`image.tar is not an archive of one image, as "docker save" writes it: ${cause}`);
});
