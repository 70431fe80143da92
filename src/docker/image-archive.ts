import { hash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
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
import { fullName, pullableName } from './image-name.ts';
import type { Platform } from './platform.ts';
import { imagesUnder, type OciDocument } from './stored-images.ts';

/** A file, or what `docker save` makes of local images. */
export type ArchiveSource = { file: string } | { images: string[] };

export const isArchive = (source: string): boolean => statSync(source, { throwIfNoEntry: false })?.isFile() ?? false;

export const labelOf = (source: ArchiveSource): string => ('file' in source ? source.file : source.images.join(', '));

export interface Entry {
  /** Its name is normalized. */
  header: Header;
  content: AsyncIterable<Buffer> | Buffer[];
}

/** What an archive says about itself. */
export interface Contents {
  /** The text of each of the files that describe the rest. */
  documents: Map<string, string>;
  /** The paths of all else. */
  paths: Set<string>;
  /** The text of each of those that is JSON, such as a manifest or a config. */
  descriptions: Map<string, string>;
}

/** An element of manifest.json. */
export interface SavedImage {
  Config: string;
  Layers: string[];
  RepoTags?: string[] | null;
}

const documentNames = ['index.json', 'manifest.json', 'oci-layout'];
const chunkSize = 1 << 20;
const largestDescription = 1 << 20;

/**
 * Reads an archive once, as a stream, and shows each entry but the documents to `visit`, which may leave it unread.
 * It returns only if the archive came to its end.
 */
export async function readEntries(
  world: World,
  source: ArchiveSource,
  visit: (entry: Entry) => Promise<unknown> | undefined = () => undefined,
): Promise<Contents> {
  const contents: Contents = { documents: new Map(), paths: new Set(), descriptions: new Map() };
  const tar = extract();
  const read = async () => {
    for await (const content of tar) {
      const header = { ...content.header, name: posix.normalize(content.header.name) };
      if (documentNames.includes(header.name)) {
        contents.documents.set(header.name, (await buffer(content)).toString());
        continue;
      }
      contents.paths.add(header.name);
      const whole = header.size > 0 && header.size <= largestDescription ? await buffer(content) : undefined;
      if (whole?.toString('latin1', 0, 1) === '{') contents.descriptions.set(header.name, whole.toString());
      await visit({ header, content: whole ? [whole] : (content as AsyncIterable<Buffer>) });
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

/** Its place in an OCI layout. */
export const blobPath = ({ digest }: { digest: string }): string => `blobs/${digest.replace(':', '/')}`;

const indexOf = ({ documents }: Contents) => JSON.parse(documents.get('index.json') ?? '{}') as OciDocument;

const containerdName = 'io.containerd.image.name';
const ociName = 'org.opencontainers.image.ref.name';

/** The OCI annotation may hold a full name, or a tag alone. */
const nameIn = (annotations: Record<string, string> = {}): string | undefined =>
  annotations[containerdName] ?? annotations[ociName]?.match(/.*[/:].*/)?.[0];

/** The full names of its images. */
export function namesIn(contents: Contents): string[] {
  const tags = savedImages(contents).flatMap(({ RepoTags }) => RepoTags ?? []);
  return tags.length > 0 ? tags : (indexOf(contents).manifests ?? []).flatMap((each) => nameIn(each.annotations) ?? []);
}

/** containerd makes up a name for an image that has only a tag. */
export const isNameless = (contents: Contents): boolean =>
  namesIn(contents).length === 0 && !indexOf(contents).manifests?.some(({ annotations }) => annotations?.[ociName]);

/** Its documents, with each name written out: containerd imports `app:1` as it stands, where no pod would find it. */
export function withFullNames(contents: Contents): Map<string, string> {
  const index = indexOf(contents);
  if (!index.manifests) return contents.documents;
  const manifests = index.manifests.map((each) => {
    const name = pullableName(nameIn(each.annotations) ?? '');
    return name ? { ...each, annotations: { ...each.annotations, [containerdName]: fullName(name) } } : each;
  });
  return new Map(contents.documents).set('index.json', JSON.stringify({ ...index, manifests }));
}

export interface ArchivedImage {
  name: string;
  /** One for each platform that the archive holds, with the digest of its config. */
  variants: (Platform & { config: string })[];
}

/** Those that have a name. Like containerd, it takes the OCI layout where there is one. */
export function archivedImages(contents: Contents): ArchivedImage[] {
  const read = (digest: string) => contents.descriptions.get(blobPath({ digest }));
  const variantOf = (text?: string) => {
    if (!text) return [];
    const { os, architecture } = JSON.parse(text) as Platform;
    return [{ os, architecture, config: `sha256:${hash('sha256', text)}` }];
  };
  const { manifests } = indexOf(contents);
  const entries = manifests
    ? manifests.map(({ annotations, digest }) => ({
        name: nameIn(annotations),
        variants: imagesUnder(digest, read).flatMap(({ config }) => variantOf(read(config))),
      }))
    : savedImages(contents).flatMap(({ RepoTags, Config }) =>
        (RepoTags ?? []).map((name) => ({
          name,
          variants: variantOf(contents.descriptions.get(posix.normalize(Config))),
        })),
      );
  return [...Map.groupBy(entries, ({ name }) => name)].flatMap(([name, same]) =>
    name ? { name, variants: same.flatMap(({ variants }) => variants) } : [],
  );
}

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
