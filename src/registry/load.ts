import { messageOf } from '../base/errors.ts';
import { firstLine } from '../base/text.ts';
import { forEach } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { parseImageName, qualified } from '../docker/image-name.ts';
import { pullAs, staysPackedOn, unpackImage } from '../docker/node-store.ts';
import { stagingRepository } from '../docker/staging-tags.ts';
import { withProgress } from '../docker/transfer-progress.ts';
import { firstControlPlane, type ClusterNode, type Session } from '../session/session.ts';
import { ping } from './client.ts';
import { canDockerPush, pushToStaging } from './docker-push.ts';
import { withEarlyRegistry } from './early-registry.ts';
import { nodePorts } from './layout.ts';

/**
 * `docker save` writes all layers, however few a node lacks. Through the registry, only those are read. Returns false if
 * the image has to be saved after all.
 */
export async function loadThroughRegistry(world: World, session: Session, image: string): Promise<boolean> {
  const { address } = session.registry?.http ?? {};
  if (!address || !canDockerPush(session)) return false;
  return passThrough(world, session, address, image, (node) => staysPackedOn(node, session.nodes));
}

/** For nodes that have no Kubernetes yet. Returns the images that got through, which are left packed. */
export async function fetchEarly(world: World, session: Session, address: string, images: string[]): Promise<string[]> {
  const fetched: string[] = [];
  await withEarlyRegistry(world, firstControlPlane(session), async () => {
    for (const image of images) if (await passThrough(world, session, address, image, () => true)) fetched.push(image);
  });
  return fetched;
}

/** Completes the load of an image that `fetchEarly` has brought. Returns false if it has to be saved after all. */
export function unpackFetched(world: World, { nodes }: Session, image: string): Promise<boolean> {
  const runners = nodes.filter((node) => !staysPackedOn(node, nodes));
  return unlessItFails(world, image, () =>
    withProgress(
      world,
      () => `${image}: the nodes are unpacking it`,
      () => forEach(world, runners, (world, { name }) => unpackImage(world, name, nameOnNodes(image))),
    ),
  );
}

function passThrough(
  world: World,
  session: Session,
  address: string,
  image: string,
  staysPacked: (node: ClusterNode) => boolean,
): Promise<boolean> {
  return unlessItFails(world, image, async () => {
    const name = nameOnNodes(image);
    const registry = { address, signal: world.signal };
    await ping(registry);
    const staged = await pushToStaging(world, session, registry, image);
    const reference = `${firstControlPlane(session)}:${nodePorts.http}/${stagingRepository}:${staged}`;
    await withProgress(
      world,
      () => `${image}: the nodes are pulling it`,
      () =>
        forEach(world, session.nodes, (world, node) => pullAs(world, node.name, reference, name, staysPacked(node))),
    );
  });
}

function nameOnNodes(image: string): string {
  const { host, repository, tag } = qualified(parseImageName(image));
  return `${host}/${repository}:${tag}`;
}

async function unlessItFails(world: World, image: string, work: () => Promise<unknown>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    world.signal.throwIfAborted();
    world.log.info(
      `${image} did not get through the registry, so it is saved and sent: ${firstLine(messageOf(error))}`,
    );
    return false;
  }
}
