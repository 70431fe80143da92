import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { InputError, messageOf } from '../base/errors.ts';
import { seeManual } from '../base/manual.ts';
import { counted, gigabytes, megabytes } from '../base/text.ts';
import { forEach, together } from '../base/together.ts';
import type { World } from '../base/world.ts';
import type { ClusterNode } from '../session/session.ts';
import { platformOfImage, transferTime } from './host-images.ts';
import {
  archivedImages,
  isArchive,
  isNameless,
  labelOf,
  readEntries,
  refuseIncomplete,
  withFullNames,
  type ArchivedImage,
  type ArchiveSource,
  type Entry,
} from './image-archive.ts';
import { fullName, isByHash, pullableName, type ImageName } from './image-name.ts';
import { startFeed, type Feed } from './node-feed.ts';
import { freeSpace, importArchive, staysPackedOn, storedBlobs } from './node-store.ts';
import { whyNotRunnable } from './platform.ts';
import { withProgress } from './transfer-progress.ts';

/** `subject` is the input or argument that named them. */
export async function checkImageSources(world: World, sources: string[], subject: string): Promise<void> {
  const problems = await forEach(world, sources, async (world, source) => {
    if (isArchive(source)) return [];
    const platform = await platformOfImage(world, source);
    const message = platform
      ? await whyNotRunnable(world, source, [platform])
      : `"${source}" is neither a file nor an image in Docker. Build or pull it first.`;
    return message ? { subject, message } : [];
  });
  if (problems.flat().length > 0) throw new InputError(...problems.flat());
}

/** containerd imports an image that has no name without complaint, and then discards it. */
export function refuseNameless(sources: string[], subject: string): void {
  const remedy = 'would have no name on the nodes. Give it one with "docker tag", or use "kindguard push".';
  const nameless = sources.filter((source) => isByHash(source) && !isArchive(source));
  if (nameless.length > 0)
    throw new InputError(...nameless.map((each) => ({ subject, message: `"${each}" ${remedy}` })));
}

/** A name that the nodes got from an archive. */
export interface Streamed {
  source: string;
  name: Required<ImageName>;
  /** The digest of the config of each of its platforms. */
  configs: string[];
}

/**
 * Puts local images or archives on every node. `tryFirst` is a quicker way for an image, and gives its name if it worked.
 * Of two images with one name, the later stays.
 */
export async function streamImages(
  world: World,
  nodes: ClusterNode[],
  sources: string[],
  tryFirst?: (image: string) => Promise<Required<ImageName> | undefined>,
): Promise<Streamed[]> {
  const streamed = new Map<string, Streamed>();
  for (const archive of archivesOf(sources)) {
    const images: string[] = [];
    for (const image of 'images' in archive ? archive.images : []) {
      const taken = await tryFirst?.(image);
      if (taken) streamed.delete(fullName(taken));
      else images.push(image);
    }
    if ('images' in archive && images.length === 0) continue;
    for (const each of await loadArchive(world, nodes, 'file' in archive ? archive : { images })) {
      const name = pullableName(each.name);
      if (!name) continue;
      const isIt = (image: string) => isDeepStrictEqual(pullableName(image), name);
      const source = 'file' in archive ? archive.file : (images.find(isIt) ?? each.name);
      streamed.set(fullName(name), { source, name, configs: each.variants.map(({ config }) => config) });
    }
  }
  return [...streamed.values()];
}

/** Images that follow each other are saved together, so Docker reads a layer that they share once. */
function archivesOf(sources: string[]): ArchiveSource[] {
  const archives: ArchiveSource[] = [];
  for (const source of sources) {
    const last = archives.at(-1);
    if (isArchive(source)) archives.push({ file: source });
    else if (last && 'images' in last) last.images.push(source);
    else archives.push({ images: [source] });
  }
  return archives;
}

/** A node, and the blobs that need not be sent to it. */
type Receiver = ClusterNode & { blobs: Set<string> };

interface Transfer {
  source: ArchiveSource;
  receivers: Receiver[];
  /** On the one disk that all nodes share. */
  free: number;
  anyPlatform?: boolean;
}

async function loadArchive(world: World, nodes: ClusterNode[], source: ArchiveSource): Promise<ArchivedImage[]> {
  const [first] = nodes;
  if (!first) throw new Error('this cluster has no nodes that Docker can reach. Push the image to a registry instead.');
  const [free, receivers] = await together(world, [
    (world) => freeSpace(world, first.name),
    (world) => forEach(world, nodes, async (world, node) => ({ ...node, blobs: await storedBlobs(world, node.name) })),
  ]);
  const transfer = { source, receivers, free };
  if ('file' in source) checkRoom(transfer, statSync(source.file).size * nodes.length);
  try {
    return await send(world, transfer);
  } catch (error) {
    const anyPlatform = /filtered out|no match for platform/.test(messageOf(error));
    // A node may have dropped a blob since it was asked, and an archive that is no OCI layout has to bring all of its own.
    if (!anyPlatform && !/(content digest|layer|image config) .*not found/.test(messageOf(error))) throw error;
    const whole = receivers.map((receiver) => ({ ...receiver, blobs: new Set<string>() }));
    return send(world, { ...transfer, receivers: whole, anyPlatform });
  }
}

/** Streams the archive to all nodes at once. Nothing is written on the host, and the slowest node sets the pace. */
async function send(world: World, transfer: Transfer): Promise<ArchivedImage[]> {
  const { source, anyPlatform } = transfer;
  const receivers = transfer.receivers.map((receiver) => ({ ...receiver, feed: startFeed() }));
  const tally = { read: 0, stored: 0, isComplete: false };

  const distribute = async (world: World) => {
    const contents = await readEntries(world, source, (entry) => {
      const digest = /^blobs\/(\w+)\/(\w+)$/.exec(entry.header.name)?.slice(1).join(':') ?? entry.header.name;
      const feeds = receivers.flatMap(({ blobs, feed }) => (blobs.has(digest) ? [] : feed));
      checkRoom(transfer, (tally.stored += entry.header.size * feeds.length));
      return copy(entry, feeds, (bytes) => (tally.read += bytes));
    }).catch((error: unknown) => {
      throw 'file' in source ? new Error(`${source.file} could not be loaded`, { cause: error }) : error;
    });
    refuseIncomplete(source, contents);
    if ('file' in source && isNameless(contents))
      throw new Error(`${source.file} holds no image with a name. Write it with "docker save NAME:TAG".`);
    const images = archivedImages(contents);
    for (const { name, variants } of images) {
      const message = await whyNotRunnable(world, name, variants);
      if (message) throw new InputError({ subject: labelOf(source), message });
    }
    // Last, so that an archive which was cut off gives no node a name for half an image.
    for (const { feed } of receivers) feed.finish(withFullNames(contents));
    tally.isComplete = true;
    return images;
  };
  const imports = receivers.map(({ name, role, feed }) => (world: World) => {
    const options = { staysPacked: staysPackedOn({ name, role }, receivers), anyPlatform, within: 2 * transferTime };
    return importArchive(world, name, feed.stream, options).finally(() => feed.close());
  });
  const [images] = await withProgress(
    world,
    () => `${labelOf(source)}: ${megabytes(tally.read)} read${tally.isComplete ? '; the nodes are unpacking it' : ''}`,
    () => together(world, [distribute, ...imports]),
  );
  return images;
}

async function copy({ header, content }: Entry, feeds: Feed[], count: (bytes: number) => unknown): Promise<void> {
  const copies = feeds.map((feed) => feed.open(header));
  for await (const chunk of content) {
    count(chunk.length);
    await Promise.all(copies.flatMap((each) => each.write(chunk) ?? []));
  }
  for (const each of copies) each.end();
}

function checkRoom({ source, receivers: { length }, free }: Transfer, needed: number): void {
  if (needed <= free) return;
  throw new Error(
    `disk full: ${labelOf(source)} takes at least ${gigabytes(needed / length)} on each of ${counted(length, 'node')}, and ${gigabytes(free)} is free. ` +
      `Free some space, or push the image so that only the nodes that run it pull it. ${seeManual('disk-full')}`,
  );
}
