// Only for the cache client, which has the process to itself.
import { writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, zstdDecompressSync } from 'node:zlib';
import { saveCache } from '@actions/cache';
import { extract } from 'tar-stream';
// Its `restoreCache` downloads any size, and runs `tar -P`, which writes wherever the archive says. So only its look-up is
// used, which it does not export.
import { getCacheEntry } from '../../node_modules/@actions/cache/lib/internal/cacheHttpClient.js';
import { getCacheVersion, getCompressionMethod } from '../../node_modules/@actions/cache/lib/internal/cacheUtils.js';
import {
  getCacheMode,
  getCacheServiceVersion,
  isCacheReadable,
} from '../../node_modules/@actions/cache/lib/internal/config.js';
import { internalCacheTwirpClient } from '../../node_modules/@actions/cache/lib/internal/shared/cacheTwirpClient.js';
import { codeOf } from '../base/errors.ts';
import { silentLog } from '../base/world.ts';
import { download } from '../tools/download.ts';

/** The path is part of an entry's version, so it has to be the same on every runner. */
const file = 'baseline.json';

const tooLarge = 'the saved one is too large';

/** Says whether the cache took it. */
export async function saveEntry({
  key,
  json,
  folder,
}: {
  key: string;
  json: string;
  folder: string;
}): Promise<boolean> {
  process.chdir(folder);
  Object.assign(process.env, { GITHUB_WORKSPACE: process.cwd(), RUNNER_TEMP: process.cwd() });
  writeFileSync(file, json);
  return (await saveCache([file], key)) !== -1;
}

/** The text of the newest entry whose key begins so. Nothing of it touches the disk. `limit` is in bytes. */
export async function restoreEntry(prefix: string, limit: number): Promise<string> {
  if (!isCacheReadable(getCacheMode())) throw new Error(`this job's cache-mode is "${getCacheMode()}"`);
  const url = await lookUp(prefix).catch((error: unknown) => {
    throw new Error('the cache could not be asked', { cause: error });
  });
  if (!url) throw new Error('the cache has none from a green run of this job');

  const world = { env: process.env, log: silentLog, signal: new AbortController().signal };
  const archive = await download(world, 'it', url, (body) => upTo(limit, body));
  if (!archive) throw new Error(tooLarge);
  return textIn(archive, limit).catch((error: unknown) => {
    throw new Error(codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge : 'the saved one is damaged');
  });
}

async function lookUp(prefix: string): Promise<string | undefined> {
  const compressionMethod = await getCompressionMethod();
  if (getCacheServiceVersion() === 'v1')
    return (await getCacheEntry([prefix, prefix], [file], { compressionMethod }))?.archiveLocation;
  const asked = { key: prefix, restoreKeys: [prefix], version: getCacheVersion([file], compressionMethod) };
  const { ok, signedDownloadUrl } = await internalCacheTwirpClient().GetCacheEntryDownloadURL(asked);
  return ok ? signedDownloadUrl : undefined;
}

async function upTo(limit: number, body: AsyncIterable<Uint8Array>): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function textIn(archive: Buffer, limit: number): Promise<string> {
  const decompress = archive[0] === 0x1f ? gunzipSync : zstdDecompressSync;
  const tar = extract();
  // With room for tar's headers and padding.
  tar.end(decompress(archive, { maxOutputLength: limit + 64 * 1024 }));
  for await (const entry of tar) {
    if (entry.header.type !== 'file' || entry.header.name !== file) break;
    return (await buffer(entry)).toString();
  }
  throw new Error(`it does not begin with ${file}`);
}
