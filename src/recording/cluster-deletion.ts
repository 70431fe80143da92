import { InputError } from '../base/errors.ts';
import type { Session } from '../base/session.ts';
import { withDeadline, type World } from '../base/world.ts';
import { clusterContainers, ownedBy } from '../cluster/containers.ts';

/** Tells a cluster that the job deleted from one that has stopped answering. In doubt, it was not deleted. */
export async function wasClusterDeleted(world: World, session: Session): Promise<boolean> {
  try {
    if (session.nodes.length > 0) {
      const containers = await withDeadline(world, 10_000, (world) => clusterContainers(world, session.clusterName));
      // The job may have made another cluster of the same name since.
      return (session.ownership === 'made' ? ownedBy(session.id, containers) : containers).length === 0;
    }
    // Of a cluster that is only recorded, all that shows is that the tool that deleted it removed its context.
    const { loadUserContext } = await import('../cluster/user-context.ts');
    loadUserContext(world.env, session.context);
    return false;
  } catch (error) {
    return error instanceof InputError;
  }
}
