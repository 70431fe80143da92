import { readFileSync } from 'node:fs';
import { InputError, messageOf } from '../base/errors.ts';
import { readJson } from '../base/files.ts';
import { seeManual } from '../base/manual.ts';
import { withScratchFolder } from '../base/scratch.ts';
import { firstLine, megabytes } from '../base/text.ts';
import { forEach } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { isArchive } from '../docker/image-archive.ts';
import { fullName, isByHash, parseImageName, type ImageName } from '../docker/image-name.ts';
import { forgetOlderImages, freeSpace } from '../docker/node-store.ts';
import { whyNotRunnable, type Platform } from '../docker/platform.ts';
import { stagingRepository } from '../docker/staging-tags.ts';
import type { Descriptor } from '../docker/stored-images.ts';
import { withProgress } from '../docker/transfer-progress.ts';
import { firstControlPlane, type Session } from '../session/session.ts';
import { readArchive } from './archive.ts';
import { mount, ping, upload, type Destination, type RegistryConnection } from './client.ts';
import { canDockerPush, stageWithDocker } from './docker-push.ts';
import { imageOfFiles, manifestOf, writeArchive, type Image } from './image.ts';
import { pullOntoNodes, settleName } from './load.ts';
import { storageFolder } from './manifests.ts';
import { publicName, serveAs } from './mirror.ts';
import { placeOf, synonymsOf } from './names.ts';
import { noteTransfer, readTransfers } from './transfers.ts';

export interface PushRequest {
  /** `repository:tag`. A registry's host in front of it is dropped. */
  name: string;
  tls: boolean;
  source: { files: Record<string, string> } | { local: string } | { archive: string };
  /** Also serve it to the nodes under the name that it has in Docker, or those that it has in its archive. */
  mirror?: boolean;
  /** Also write the image to this file. */
  saveArchive?: string;
}

export interface Pushed {
  /** `localhost:PORT/repository:tag` */
  ref: string;
  /** The same, by the Service's name. */
  service: string;
  digest: string;
}

interface Push extends PushRequest {
  session: Session;
  registry: RegistryConnection;
  to: Destination;
  ref: string;
}

type Stored = Image<Descriptor> & { names: string[] };

// A write that fails leaves a little room, and the registry frees none of what it took.
const nearlyFull = 10e6;

/** Stores the image, and sees to it that no node runs an older one under its names. */
export async function pushImage(world: World, session: Session, request: PushRequest): Promise<Pushed> {
  const since = Date.now();
  const { ref, service, image, registry, to } = await storeImage(world, session, request);
  const mirrored = request.mirror ? image.names.map(publicName) : [];
  for (const name of mirrored)
    await serveAs(world, session, name, ({ signal }, at) => mount({ ...registry, signal }, at, image, to.repository));
  const [config, manifest] = [image.config.digest, manifestOf(image).digest];
  await forEach(world, [publicName(ref), ...mirrored], async (world, name) => {
    await replaceOnNodes(world, session, name, config).catch((error: unknown) => {
      world.signal.throwIfAborted();
      // A test may have stopped a node. If that node then runs the older image, the guard says so.
      world.log.info(`a node may keep an older ${fullName(name)}: ${firstLine(messageOf(error))}`);
    });
    noteTransfer(session, { name: fullName(name), config, manifest, since, by: 'push' });
  });
  return { ref, service, digest: manifest };
}

/** A node that has forgotten the name pulls it when it is needed. Pods of a loaded name may be set never to pull. */
async function replaceOnNodes(world: World, session: Session, name: Required<ImageName>, config: string) {
  const synonyms = synonymsOf(session, name);
  const forgotten = await Promise.allSettled(
    session.nodes.map((node) => forgetOlderImages(world, node.name, synonyms, config)),
  );
  for (const result of forgotten) if (result.status === 'rejected') throw result.reason;
  const loads = readTransfers(session).filter(({ by, name }) => by !== 'push' && synonyms.includes(name));
  for (const loaded of session.registry?.http ? new Set(loads.map(({ name }) => name)) : []) {
    await settleName(world, session, publicName(loaded), config);
    await pullOntoNodes(world, session, placeOf(session, name), publicName(loaded));
  }
}

/** Gives the registry one OCI manifest under the tag, whichever store Docker has. The tag is set over verified TLS. */
export async function storeImage(world: World, session: Session, request: PushRequest) {
  const to = parseImageName(request.name);
  const endpoint = request.tls ? session.registry?.tls : session.registry?.http;
  if (!endpoint) {
    const message = `the cluster "${session.clusterName}" has no ${request.tls ? 'TLS' : 'HTTP'} registry. Start it with "registry: true".`;
    throw new InputError({ subject: 'registry', message });
  }
  const caFile = request.tls ? session.registry?.tls?.ca : undefined;
  const registry = { address: endpoint.address, ca: caFile && readFileSync(caFile, 'utf8'), signal: world.signal };
  const path = `${to.repository}:${to.tag}`;
  const ref = `${endpoint.address}/${path}`;

  const image = await store(world, { ...request, session, registry, to, ref });
  return { ref, service: `${endpoint.service}/${path}`, image, registry, to };
}

async function store(world: World, push: Push): Promise<Stored> {
  const { source, mirror } = push;
  if ('files' in source) return { ...(await send(world, push, await imageOfFiles(source.files))), names: [] };
  const given = 'local' in source ? source.local : source.archive;
  const isLocal = 'local' in source && !isArchive(given);
  if (isLocal && mirror) publicName(given);

  const staged = isLocal ? await tryDocker(world, push, given) : undefined;
  if (staged) return { ...staged, names: [given] };
  return withScratchFolder(world.env, async (folder) => {
    const { names, ...image } = await readArchive(world, isLocal ? { images: [given] } : { file: given }, folder);
    if (mirror && names.length === 0) {
      const message = `${given} gives its image no name to be mirrored under. Write it with "docker save NAME:TAG".`;
      throw new InputError({ subject: 'image', message });
    }
    const message = await whyNotRunnable(world, given, [readJson(image.config.content) as Platform]);
    if (message) throw new InputError({ subject: 'image', message });
    return { ...(await send(world, push, image)), names };
  });
}

/** Returns nothing if the image has to go through `docker save`. */
async function tryDocker(world: World, push: Push, local: string): Promise<Image<Descriptor> | undefined> {
  const { session, registry, to, saveArchive } = push;
  // Docker deletes an image with its last tag, which ours would be.
  if (saveArchive || isByHash(local) || !canDockerPush(session)) return undefined;
  // Docker verifies no certificate of `localhost`, so it sends nothing before we have.
  await ping(registry);
  try {
    const { image } = await stageWithDocker(world, session, registry, local);
    await mount(registry, to, image, stagingRepository);
    return image;
  } catch (error) {
    world.signal.throwIfAborted();
    world.log.info(`Docker could not push ${local}, so it is saved and sent: ${firstLine(messageOf(error))}`);
    return undefined;
  }
}

async function send(
  world: World,
  { session, registry, name, to, ref, saveArchive }: Push,
  image: Image,
): Promise<Image> {
  let sent = 0;
  try {
    await withProgress(
      world,
      () => `${name}: ${megabytes(sent)} sent`,
      () => upload({ ...registry, onSent: (bytes) => (sent += bytes) }, to, image),
    );
  } catch (error) {
    throw await explainFailedPush(world, session, error);
  }
  if (saveArchive) await writeArchive(image, ref, saveArchive);
  return image;
}

/** A registry without room answers with an error number, or just hangs up. */
async function explainFailedPush(world: World, session: Session, error: unknown): Promise<unknown> {
  if (!/HTTP 5\d\d|EPIPE|ECONNRESET|socket hang up|Premature close/.test(messageOf(error))) return error;
  const node = firstControlPlane(session);
  const free = await freeSpace(world, node, storageFolder).catch(() => Infinity);
  return new Error(
    free < nearlyFull
      ? `disk full: the registry on ${node} has no room for the image. Free some space first. ${seeManual('disk-full')}`
      : `${messageOf(error)}\nThe tag is as it was. Push again: layers that arrived are not sent twice. ${seeManual('an-image-does-not-reach-the-nodes')}`,
  );
}
