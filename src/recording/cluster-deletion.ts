import { InputError } from '../base/errors.ts';
import type { Session } from '../base/session.ts';
import type { World } from '../base/world.ts';
import { docker } from '../cluster/docker.ts';
import { loadUserContext } from '../cluster/target.ts';

/** Tells a cluster that the job deleted from one that has stopped answering. In doubt, it was not deleted. */
export async function wasClusterDeleted(world: World, { nodes, context }: Session): Promise<boolean> {
  try {
    if (nodes.length > 0) {
      const containers = await docker(world, ['ps', '--all', '--format', '{{.Names}}'], { within: 10_000 });
      return !nodes.some(({ name }) => containers.split('\n').includes(name));
    }
    // Of a cluster that is only recorded, all that shows is that the tool that deleted it removed its context.
    loadUserContext(world.env, context);
    return false;
  } catch (error) {
    return error instanceof InputError;
  }
}
