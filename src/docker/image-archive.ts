import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { PassThrough, type Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createZstdDecompress } from 'node:zlib';
import { extract, type Header } from 'tar-stream';
import { seeManual } from '../base/manual.ts';
import { together } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { saveImages } from './host-images.ts';

/** A file, or what `docker save` makes of local images. */
export type ArchiveSource = { file: string } | { images: string[] };

export const labelOf = (source: ArchiveSource): string => ('file' in source ? source.file : source.images.join(', '));

export interface Entry {
  /** Its name is normalized. */
  header: Header;
  content: AsyncIterable<Buffer>;
}

/** What an archive says about itself. */
export interface Contents {
  /** The text of each of the files that describe the rest. */
  documents: Map<string, string>;
  /** The paths of all else. */
  paths: Set<string>;
}

/** An element of manifest.json. */
export interface SavedImage {
  Config: string;
  Layers: string[];
  RepoTags?: string[] | null;
}

const documentNames = ['index.json', 'manifest.json', 'oci-layout'];
const chunkSize = 1 << 20;

/**
 * Reads an archive once, as a stream, and shows each entry but the documents to `visit`, which may leave it unread.
 * It returns only if the archive came to its end.
 */
export async function readEntries(
  world: World,
  source: ArchiveSource,
  visit: (entry: Entry) => Promise<unknown> | undefined = () => undefined,
): Promise<Contents> {
  const contents: Contents = { documents: new Map(), paths: new Set() };
  const tar = extract();
  const read = async () => {
    for await (const content of tar) {
      const header = { ...content.header, name: posix.normalize(content.header.name) };
      if (documentNames.includes(header.name)) {
        contents.documents.set(header.name, (await buffer(content)).toString());
        continue;
      }
      contents.paths.add(header.name);
      await visit({ header, content: content as AsyncIterable<Buffer> });
      content.resume();
    }
  };
  const unpack = (streams: Readable[], { signal }: World) =>
    Promise.all([read(), pipeline([...streams, tar], { signal })]);

  if ('file' in source) {
    const compression = await compressionOf(source.file);
    const file = createReadStream(source.file, { highWaterMark: chunkSize });
    await unpack(compression ? [file, decompressors[compression]({ chunkSize })] : [file], world);
  } else {
    const saved = new PassThrough();
    await together(world, [
      // The stream ends only after Docker has succeeded, so its own error is not hidden by that of a cut-off archive.
      (world) => saveImages(world, source.images, saved).then(() => saved.end()),
      (world) => unpack([saved], world),
    ]);
  }
  return contents;
}

export const savedImages = ({ documents }: Contents): SavedImage[] =>
  JSON.parse(documents.get('manifest.json') ?? '[]') as SavedImage[];

/** The annotations of each image in an OCI layout. */
const annotationsIn = ({ documents }: Contents) =>
  (
    JSON.parse(documents.get('index.json') ?? '{}') as { manifests?: { annotations?: Record<string, string> }[] }
  ).manifests?.map(({ annotations = {} }) => annotations) ?? [];

/** The full names of its images. The OCI annotation may hold one, or a tag alone. */
export function namesIn(contents: Contents): string[] {
  const tags = savedImages(contents).flatMap(({ RepoTags }) => RepoTags ?? []);
  if (tags.length > 0) return tags;
  return annotationsIn(contents).flatMap(
    (each) => each['io.containerd.image.name'] ?? each['org.opencontainers.image.ref.name']?.match(/.*[/:].*/) ?? [],
  );
}

/** containerd makes up a name for an image that has only a tag. */
export const isNameless = (contents: Contents): boolean =>
  namesIn(contents).length === 0 && !annotationsIn(contents).some((each) => each['org.opencontainers.image.ref.name']);

/**
 * Docker's containerd store does not fetch a layer that it has unpacked already for another image. It can then run the
 * image, but saves it without its layers, and says nothing: https://github.com/moby/moby/issues/49473
 */
export const incompleteImages = (contents: Contents): SavedImage[] =>
  savedImages(contents).filter(({ Config, Layers }) =>
    [Config, ...Layers].some((path) => !contents.paths.has(posix.normalize(path))),
  );

export function refuseIncomplete(source: ArchiveSource, contents: Contents): void {
  const [image] = 'images' in source ? incompleteImages(contents) : [];
  if (!image) return;
  throw new Error(
    `Docker saved ${image.RepoTags?.[0] ?? labelOf(source)} without its layers. Its containerd store does that to a pulled image which shares a layer with another. ` +
      `Remove both, and pull this one first. ${seeManual('an-image-does-not-reach-the-nodes')}`,
  );
}

const magicNumbers = { gzip: '1f8b', zstd: '28b52ffd' } as const;
const decompressors = { gzip: createGunzip, zstd: createZstdDecompress };

export async function compressionOf(file: string): Promise<'gzip' | 'zstd' | undefined> {
  const start = (await buffer(createReadStream(file, { end: 3 }))).toString('hex');
  return (['gzip', 'zstd'] as const).find((name) => start.startsWith(magicNumbers[name]));
}
