import { chmod, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { seeManual } from '../base/manual.ts';
import { withScratchFolder } from '../base/scratch.ts';
import { sha256OfFile } from '../base/sha256.ts';
import type { World } from '../base/world.ts';
import { download, DownloadError, shownUrl } from './download.ts';
import { pins } from './pins.ts';
import type { ToolStore } from './tool-store.ts';
import { checksumUrl, hostPlatform, upstreamUrl, type Platform, type ToolName } from './upstream.ts';

export interface ToolRequest {
  name: ToolName;
  version: string;
  url?: string;
  sha256?: string;
}

/** Returns the path of a copy whose hash was checked just now, whether it was downloaded or found in the store. */
export async function installTool(
  world: World,
  store: ToolStore,
  { name, version, ...given }: ToolRequest,
  platform: Platform = hostPlatform(),
): Promise<string> {
  const what = `${name} ${version}`;
  const url = given.url ?? upstreamUrl(name, version, platform);
  const pinned = pins.sha256[what]?.[platform];
  const knownSha256 = async () => {
    if (pinned && (!given.url || version === pins[name])) return pinned;
    // A mirror's checksum file counts for an older version, so that pinning that version later refuses nobody's build.
    return publishedSha256(world, name, what, url).catch((error: unknown) => {
      if (pinned && error instanceof DownloadError) return pinned;
      throw error;
    });
  };
  const expected = given.sha256 ?? (await knownSha256());
  const stored = await findIntact(store, name, expected);
  if (stored) {
    world.log.info(`${what}: taken from the cache, sha256 ${expected}`);
    return stored;
  }
  return withScratchFolder(world.env, async (folder) => {
    const file = join(folder, name);
    await download(world, what, url, (body) => writeFile(file, body));
    world.log.info(`${what}: downloaded from ${shownUrl(url)}`);
    return keepProgram(store, name, file, { sha256: expected, origin: shownUrl(url) });
  });
}

/** Puts a program into the store. With `expected`, a file with another hash is refused. */
export async function keepProgram(
  store: ToolStore,
  name: string,
  file: string,
  expected?: { sha256: string; origin: string },
): Promise<string> {
  const actual = await sha256OfFile(file);
  if (expected && actual !== expected.sha256) {
    throw new Error(
      `wrong checksum: ${name} from ${expected.origin} has sha256 ${actual}, and ${expected.sha256} was expected. ` +
        `It was not run. If you trust that file, set ${name}_sha256 to its hash. ${seeManual('downloads')}`,
    );
  }
  await chmod(file, 0o755);
  // A job that shares the store may have put it there meanwhile, and be running it.
  return (await findIntact(store, name, actual)) ?? store.keep(name, actual, file);
}

export async function findIntact(store: ToolStore, name: string, sha256: string): Promise<string | undefined> {
  const path = store.find(name, sha256);
  return path && (await sha256OfFile(path)) === sha256 ? path : undefined;
}

export async function publishedSha256(world: World, name: ToolName, what: string, binaryUrl: string): Promise<string> {
  const url = checksumUrl(name, binaryUrl);
  const sha256 = /^\s*([\da-f]{64})(\s|$)/i.exec(await download(world, `the checksum of ${what}`, url, text))?.[1];
  if (sha256) return sha256.toLowerCase();
  throw new Error(`${shownUrl(url)} holds no checksum for ${what}. Give the hash in ${name}_sha256.`);
}
