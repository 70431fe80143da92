import { messageOf } from '../base/errors.ts';
import { firstLine } from '../base/text.ts';
import { forEach } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { parseImageName, qualified } from '../docker/image-name.ts';
import { pullAs, staysPackedOn } from '../docker/node-store.ts';
import { withProgress } from '../docker/transfer-progress.ts';
import { firstControlPlane, type Session } from '../session/session.ts';
import { ping } from './client.ts';
import { canDockerPush, pushToStaging, stagingRepository } from './docker-push.ts';
import { nodePorts } from './layout.ts';

/**
 * `docker save` writes all layers, however few a node lacks. Through the registry, only those are read. Returns false if
 * the image has to be saved after all.
 */
export async function loadThroughRegistry(world: World, session: Session, image: string): Promise<boolean> {
  const { address } = session.registry?.http ?? {};
  if (!address || !canDockerPush(session)) return false;
  try {
    const { host, repository, tag } = qualified(parseImageName(image));
    const registry = { address, signal: world.signal };
    await ping(registry);
    const staged = await pushToStaging(world, registry, image);
    const reference = `${firstControlPlane(session)}:${nodePorts.http}/${stagingRepository}:${staged}`;
    await withProgress(
      world,
      () => `${image}: the nodes are pulling it`,
      () =>
        forEach(world, session.nodes, (world, node) =>
          pullAs(world, node.name, reference, `${host}/${repository}:${tag}`, staysPackedOn(node, session.nodes)),
        ),
    );
    return true;
  } catch (error) {
    world.signal.throwIfAborted();
    world.log.info(
      `${image} did not get through the registry, so it is saved and sent: ${firstLine(messageOf(error))}`,
    );
    return false;
  }
}
