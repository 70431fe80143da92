import { readFileSync } from 'node:fs';
import { InputError, messageOf } from '../base/errors.ts';
import { seeManual } from '../base/manual.ts';
import { withScratchFolder } from '../base/scratch.ts';
import { firstLine, megabytes } from '../base/text.ts';
import type { World } from '../base/world.ts';
import { isByHash, parseImageName } from '../docker/image-name.ts';
import { isArchive } from '../docker/node-images.ts';
import { freeSpace } from '../docker/node-store.ts';
import { stagingRepository } from '../docker/staging-tags.ts';
import { withProgress } from '../docker/transfer-progress.ts';
import { firstControlPlane, type Session } from '../session/session.ts';
import { readArchive } from './archive.ts';
import { mount, ping, upload, type Destination, type RegistryConnection } from './client.ts';
import { canDockerPush, stageWithDocker } from './docker-push.ts';
import { imageOfFiles, manifestOf, writeArchive, type Descriptor, type Image } from './image.ts';
import { storageFolder } from './manifests.ts';
import { mirrorImage, publicName } from './mirror.ts';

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

/** Gives the registry one OCI manifest under the tag, whichever store Docker has. The tag is set over verified TLS. */
export async function pushImage(world: World, session: Session, request: PushRequest): Promise<Pushed> {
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
  for (const name of request.mirror ? image.names : [])
    await mirrorImage(world, session, registry, { name: publicName(name), image, repository: to.repository });
  return { ref, service: `${endpoint.service}/${path}`, digest: manifestOf(image).digest };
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
    const image = await stageWithDocker(world, session, registry, local);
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
