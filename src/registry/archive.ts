import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { codeOf } from '../base/errors.ts';
import { readJson } from '../base/files.ts';
import { megabytes } from '../base/text.ts';
import type { World } from '../base/world.ts';
import { explainFullDisk } from '../docker/host-images.ts';
import {
  blobPath,
  compressionOf,
  labelOf,
  namesIn,
  readEntries,
  refuseIncomplete,
  savedImages,
  type ArchiveSource,
  type Contents,
  type SavedImage,
} from '../docker/image-archive.ts';
import type { OciDocument } from '../docker/stored-images.ts';
import { withProgress } from '../docker/transfer-progress.ts';
import type { Blob, Image } from './image.ts';

type Files = Map<string, Blob & { content: string }>;

/** The one image in an archive from `docker save` or in the OCI layout. Its blobs are unpacked into the folder. */
export async function readArchive(
  world: World,
  source: ArchiveSource,
  folder: string,
): Promise<Image<Blob & { content: string }> & { names: string[] }> {
  try {
    const { files, contents } = await unpack(world, source, folder);
    refuseIncomplete(source, contents);
    const blobAt = (path: string) => {
      const blob = files.get(posix.normalize(path));
      if (!blob) throw new Error(`it has no ${path}`);
      return blob;
    };
    const { Config, Layers } = onlyImage(imagesIn(files, contents));
    const layers = Layers.map(blobAt).map(async (blob) => ({
      ...blob,
      compression: await compressionOf(blob.content),
    }));
    return { config: blobAt(Config), layers: await Promise.all(layers), names: namesIn(contents) };
  } catch (error) {
    if ('images' in source || codeOf(error) === 'ENOSPC' || world.signal.aborted) throw explainFullDisk(error);
    throw new Error(`${source.file} is not an archive of one image, as "docker save" writes it`, { cause: error });
  }
}

// Files are named by number, so that no path in the archive can lead out of the folder.
async function unpack(world: World, source: ArchiveSource, folder: string) {
  const files: Files = new Map();
  const links = new Map<string, string>();
  let count = 0;
  let read = 0;
  const contents = await withProgress(
    world,
    () => `${labelOf(source)}: ${megabytes(read)} read`,
    () =>
      readEntries(world, source, async ({ header: { name, type, size, linkname }, content }) => {
        // Older Docker versions link a layer that occurs twice.
        if (linkname) links.set(name, posix.join(type === 'symlink' ? posix.dirname(name) : '', linkname));
        if (type !== 'file') return;
        const file = join(folder, String(count++));
        const hash = createHash('sha256');
        const hashed = async function* () {
          for await (const chunk of content) {
            read += chunk.length;
            hash.update(chunk);
            yield chunk;
          }
        };
        await pipeline(hashed, createWriteStream(file, { highWaterMark: 1 << 20 }));
        files.set(name, { digest: `sha256:${hash.digest('hex')}`, size, content: file });
      }),
  );
  for (const [name, target] of links) {
    const blob = files.get(target);
    if (blob) files.set(name, blob);
  }
  return { files, contents };
}

function imagesIn(files: Files, contents: Contents): SavedImage[] {
  if (contents.documents.has('manifest.json')) return savedImages(contents);
  const index = contents.documents.get('index.json');
  if (!index) throw new Error('it has no index.json');
  return ociImages(files, JSON.parse(index) as OciDocument);
}

/** An index may name platforms that the archive does not hold, and attestations, which are no images. */
function ociImages(files: Files, { manifests = [], config, layers = [] }: OciDocument): SavedImage[] {
  if (config) return [{ Config: blobPath(config), Layers: layers.map(blobPath) }];
  return manifests.flatMap((manifest) => {
    const blob = files.get(blobPath(manifest));
    return blob && manifest.platform?.os !== 'unknown' ? ociImages(files, readJson(blob.content) as OciDocument) : [];
  });
}

function onlyImage<T>(images: T[]): T {
  const [image, other] = images;
  if (!image || other) throw new Error(`it holds ${images.length} images`);
  return image;
}
