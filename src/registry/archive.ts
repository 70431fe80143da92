import { createReadStream, createWriteStream } from 'node:fs';
import { join, posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { readJson } from '../base/files.ts';
import { sha256OfFile } from '../base/sha256.ts';
import { blobPath, type Blob, type Image } from './image.ts';

type Entries = Map<string, Blob & { content: string }>;

interface OciDocument {
  manifests?: { digest: string; platform?: { os: string } }[];
  config?: { digest: string };
  layers?: { digest: string }[];
}

/** The one image in an archive from `docker save` or in the OCI layout. Its blobs are unpacked into the folder. */
export async function readArchive(archive: string, folder: string): Promise<Image> {
  try {
    const entries = await unpack(archive, folder);
    const blobAt = (path: string) => {
      const blob = entries.get(posix.normalize(path));
      if (!blob) throw new Error(`it has no ${path}`);
      return blob;
    };
    const { Config, Layers } = entries.has('manifest.json')
      ? onlyImage(readJson(blobAt('manifest.json').content) as { Config: string; Layers: string[] }[])
      : onlyImage(ociImages(entries, readJson(blobAt('index.json').content) as OciDocument));
    const layers = Layers.map(blobAt).map(async (blob) => ({
      ...blob,
      compression: await compressionOf(blob.content),
    }));
    return { config: blobAt(Config), layers: await Promise.all(layers) };
  } catch (error) {
    throw new Error(`${archive} is not an archive of one image, as "docker save" writes it`, { cause: error });
  }
}

// Files are named by number, so that no path in the archive can lead out of the folder.
async function unpack(archive: string, folder: string): Promise<Entries> {
  const entries: Entries = new Map();
  const links = new Map<string, string>();
  const tar = extract();
  const read = async () => {
    let count = 0;
    for await (const entry of tar) {
      const { name, type, size, linkname } = entry.header;
      const content = join(folder, String(count++));
      await pipeline(entry, createWriteStream(content));
      // Older Docker versions link a layer that occurs twice.
      if (linkname)
        links.set(posix.normalize(name), posix.join(type === 'symlink' ? posix.dirname(name) : '', linkname));
      if (type === 'file')
        entries.set(posix.normalize(name), { digest: `sha256:${await sha256OfFile(content)}`, size, content });
    }
  };
  const isCompressed = (await compressionOf(archive)) === 'gzip';
  await Promise.all([read(), pipeline([createReadStream(archive), ...(isCompressed ? [createGunzip()] : []), tar])]);
  for (const [name, target] of links) {
    const blob = entries.get(target);
    if (blob) entries.set(name, blob);
  }
  return entries;
}

/** An index may name platforms that the archive does not hold, and attestations, which are no images. */
function ociImages(
  entries: Entries,
  { manifests = [], config, layers = [] }: OciDocument,
): { Config: string; Layers: string[] }[] {
  if (config) return [{ Config: blobPath(config), Layers: layers.map(blobPath) }];
  return manifests.flatMap((manifest) => {
    const blob = entries.get(blobPath(manifest));
    return blob && manifest.platform?.os !== 'unknown' ? ociImages(entries, readJson(blob.content) as OciDocument) : [];
  });
}

function onlyImage<T>(images: T[]): T {
  const [image, other] = images;
  if (!image || other) throw new Error(`it holds ${images.length} images`);
  return image;
}

const magicNumbers = { gzip: '1f8b', zstd: '28b52ffd' } as const;

async function compressionOf(file: string): Promise<'gzip' | 'zstd' | undefined> {
  const start = (await buffer(createReadStream(file, { end: 3 }))).toString('hex');
  return (['gzip', 'zstd'] as const).find((name) => start.startsWith(magicNumbers[name]));
}
