import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { sha256OfFile } from '../base/sha256.ts';
import { mebibyte } from '../base/user-file.ts';
import { withDeadline } from '../base/world.ts';
import { download, shownUrl } from '../tools/download.ts';
import { findIntact } from '../tools/install.ts';
import { userToolStore } from '../tools/tool-store.ts';
import { sizeLimits } from './file/kubernetes-yaml.ts';
import { Failure, type Step } from './step.ts';

const name = 'manifests.yaml';

/** The path of a copy whose hash was checked just now, whether it was downloaded or found in the cache. */
export async function downloadManifests(
  { world, scratch, within }: Pick<Step, 'world' | 'scratch' | 'within'>,
  { url, sha256 }: { url: string; sha256: string },
): Promise<string> {
  const expected = sha256.slice(-64).toLowerCase();
  const store = userToolStore(world.env);
  const cached = await findIntact(store, name, expected).catch(() => undefined);
  if (cached) {
    world.log.info(`${shownUrl(url)}: taken from the cache`);
    return cached;
  }
  const bytes = await withDeadline(world, Math.max(within, 15_000), (world) =>
    download(world, 'the manifests', url, upToLimit),
  );
  if (!bytes) throw new Error(`${shownUrl(url)} is larger than the limit of ${sizeLimits.manifest / mebibyte} MiB`);
  const file = join(await mkdtemp(join(scratch, 'download-')), name);
  await writeFile(file, bytes);
  const actual = await sha256OfFile(file);
  if (actual !== expected) {
    throw new Failure(
      `wrong checksum: ${shownUrl(url)} has sha256 ${actual}, and ${expected} was expected. ` +
        'Nothing of it was used. If you trust that file, set sha256 to its hash.',
    );
  }
  await Promise.try(() => store.keep(name, expected, file)).catch((error: unknown) =>
    world.log.info(`${shownUrl(url)}: not cached: ${messageOf(error)}`),
  );
  return file;
}

/** Undefined past the limit: an error would have the download tried again. */
async function upToLimit(body: AsyncIterable<Uint8Array>): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > sizeLimits.manifest) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
