import { messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { counted, firstLine } from '../base/text.ts';
import { forEach, together } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { fullName, pullableName, type ImageName } from '../docker/image-name.ts';
import { streamImages, type Streamed } from '../docker/node-images.ts';
import { forgetOlderImages, pullAs, staysPackedOn } from '../docker/node-store.ts';
import { allowLoadedName } from '../docker/pull-records.ts';
import { originOf } from '../docker/rebuilt-images.ts';
import { stagingRepository } from '../docker/staging-tags.ts';
import { imageByName } from '../docker/stored-images.ts';
import { withProgress } from '../docker/transfer-progress.ts';
import { firstControlPlane, type Session } from '../session/session.ts';
import { mount, ping, type Destination } from './client.ts';
import { canDockerPush, stageWithDocker } from './docker-push.ts';
import { manifestOf } from './image.ts';
import { nodePorts } from './layout.ts';
import { serveAs } from './mirror.ts';
import { synonymsOf } from './names.ts';
import { linkIntoRegistry } from './storage.ts';
import { noteTransfer, type Transfer } from './transfers.ts';

type Name = Required<ImageName>;
type Moved = Pick<Transfer, 'config' | 'manifest'>;

/** For `load_images`. The images reach the nodes before the registry starts, since the control plane may need one. */
export interface Start {
  registry?: Promise<unknown>;
}

/** Puts local images or archives on every node, and in the registry for pods that pull them all the same. */
export async function loadImages(world: World, session: Session, sources: string[], start?: Start): Promise<Finding[]> {
  const since = Date.now();
  const origins = start ? await forEach(world, sources, originOf) : [];
  const by = start ? 'load_images' : 'load';
  const note = (source: string, name: Name, moved: Moved) =>
    noteTransfer(session, { name: fullName(name), ...moved, since, by, origin: origins[sources.indexOf(source)] });

  const streamed = await streamImages(world, session.nodes, sources, async (source) => {
    const name = pullableName(source);
    const { address } = session.registry?.http ?? {};
    if (!name || !address || !canDockerPush(session)) return undefined;
    try {
      note(source, name, await passThroughRegistry(world, session, address, { source, name }));
      return name;
    } catch (error) {
      world.signal.throwIfAborted();
      world.log.info(
        `${source} did not get through the registry, so it is saved and sent: ${firstLine(messageOf(error))}`,
      );
      return undefined;
    }
  });
  await start?.registry;
  for (const image of streamed) note(image.source, image.name, await serveFromNode(world, session, image));
  const message = `loaded on ${counted(session.nodes.length, 'node')}`;
  return sources.map((subject) => ({ check: 'load', subject, outcome: 'pass', message }));
}

/** `docker save` writes all layers, however few a node lacks. Through the registry, only those are read. */
async function passThroughRegistry(
  world: World,
  session: Session,
  address: string,
  { source, name }: { source: string; name: Name },
): Promise<Moved> {
  const registry = { address, signal: world.signal };
  await ping(registry);
  const { image, staged } = await stageWithDocker(world, session, registry, source);
  // First, or a pod that pulls meanwhile would give the name back to the older image.
  await serveAs(world, session, name, ({ signal }, to) => mount({ address, signal }, to, image, stagingRepository));
  const config = image.config.digest;
  await together(world, [
    (world) => pullOntoNodes(world, session, staged, name),
    (world) => settleName(world, session, name, config),
  ]);
  return { config, manifest: manifestOf(image).digest };
}

/** Needs the HTTP registry. */
export async function pullOntoNodes(world: World, session: Session, from: Destination, name: Name): Promise<void> {
  const reference = `${firstControlPlane(session)}:${nodePorts.http}/${from.repository}:${from.tag}`;
  await withProgress(
    world,
    () => `${fullName(name)}: the nodes are pulling it`,
    () =>
      forEach(world, session.nodes, (world, node) =>
        pullAs(world, node.name, reference, fullName(name), staysPackedOn(node, session.nodes)),
      ),
  );
}

async function serveFromNode(world: World, session: Session, { name, configs }: Streamed): Promise<Moved> {
  const node = firstControlPlane(session);
  const image = await imageByName(world, node, fullName(name));
  if (!image || !configs.includes(image.config))
    throw new Error(
      `${node} lost ${fullName(name)} while it was loaded, as when a pod pulls that name. Load it again.`,
    );
  if (session.registry) await serveAs(world, session, name, (world, to) => linkIntoRegistry(world, node, to, image));
  await settleName(world, session, name, image.config);
  return { config: image.config, manifest: image.manifest };
}

/** Removes what would keep a pod from running the loaded image. */
export async function settleName(world: World, session: Session, name: Name, config: string): Promise<void> {
  const others = synonymsOf(session, name).filter((each) => each !== fullName(name));
  await forEach(world, session.nodes, async (world, node) => {
    if (others.length > 0) await forgetOlderImages(world, node.name, others, config);
    await allowLoadedName(world, node.name, name, config);
  });
}
