// One folder for each bundle. A record inside it says who made it, and from which image.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';

const root = '/var/lib/bundles';
const recordName = '.bundle.json';
const owner = 'node-agent';

export async function readRecord(name) {
  const file = join(root, name, recordName);
  return existsSync(file) ? JSON.parse(await readFile(file, 'utf8')) : undefined;
}

/** Marks the folder as ours, and leaves its files alone. */
export async function adopt(name, { digest, layers }) {
  await writeFile(join(root, name, recordName), JSON.stringify({ owner, digest, layers }));
}

/** Fills a new folder and then moves it into place, so that nobody sees half a bundle. */
export async function unpack(name, image) {
  const layers = await image.downloadLayers();
  const staging = await mkdtemp(join(root, '.staging-'));
  for (const layer of layers) execFileSync('tar', ['-x', '-C', staging], { input: uncompressed(layer) });
  await adopt(basename(staging), image);
  await rm(join(root, name), { recursive: true, force: true });
  await rename(staging, join(root, name));
}

/** Folders that somebody else made stay. */
export async function removeAllExcept(wanted) {
  for (const name of await readdir(root)) {
    if (wanted.includes(name)) continue;
    if ((await readRecord(name))?.owner === owner) await rm(join(root, name), { recursive: true });
  }
}

const gzipMagic = 0x1f8b;
const uncompressed = (layer) => (layer.readUInt16BE() === gzipMagic ? gunzipSync(layer) : layer);
