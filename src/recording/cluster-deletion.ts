import { withDeadline, type World } from '../base/world.ts';
import { clusterContainers, ownedBy } from '../docker/containers.ts';
import type { Session } from '../session/session.ts';

/** Tells a cluster that the job deleted from one that has stopped answering. In doubt, it was not deleted. */
export const wasClusterDeleted = (world: World, session: Session): Promise<boolean> =>
  session.nodes.length > 0 ? areNodesGone(world, session).catch(() => false) : isContextGone(world, session);

async function areNodesGone(world: World, session: Session): Promise<boolean> {
  const containers = await withDeadline(world, 10_000, (world) => clusterContainers(world, session.clusterName));
  // The job may have made another cluster of the same name since.
  return (session.ownership === 'made' ? ownedBy(session.id, containers) : containers).length === 0;
}

/** Of a cluster that is only recorded, all that shows is that the tool that deleted it removed its context. */
async function isContextGone({ env }: World, { context }: Session): Promise<boolean> {
  const { loadUserContext, NoSuchContext } = await import('../kube/user-context.ts');
  try {
    loadUserContext(env, context);
    return false;
  } catch (error) {
    return error instanceof NoSuchContext;
  }
}
