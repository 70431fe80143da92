import { seeManual } from '../base/manual.ts';
import { NotYet, poll } from '../base/poll.ts';
import { withDeadline, type World } from '../base/world.ts';
import { releaseClaims } from '../docker/claims.ts';
import { clusterContainers, ownedBy } from '../docker/containers.ts';
import { docker, listByLabel, sessionLabel } from '../docker/docker.ts';
import { emptyImageStores } from '../docker/empty-image-store.ts';
import { removeStagingTags } from '../docker/staging-tags.ts';
import { isGroupRunning, signalBackground } from '../session/background.ts';
import { hasApiAnswered, type Session } from '../session/session.ts';
import { creationProcess } from './kind.ts';

/** Leaves the `docker run` calls that kind has started: Docker would finish those unseen if they were killed. */
export function haltCreation({ folder }: Session): void {
  signalBackground(folder, creationProcess, 'SIGKILL');
}

/** Removes all that the session made in Docker, and confirms it. The `kind` network is shared, and stays. */
export async function removeFromDocker(world: World, session: Session, within: number): Promise<void> {
  if (session.ownership === 'made') {
    await removeCluster(world, session.clusterName, session.id, within, () =>
      isGroupRunning(session.folder, creationProcess),
    );
  }
  await withDeadline(world, within / 2, (world) => removeScaffolding(world, session)).catch((error: unknown) => {
    // Docker's absence may be the very reason why nothing was made.
    if (session.state !== 'preparing') throw error;
  });
}

async function removeScaffolding(world: World, session: Session): Promise<void> {
  // Only a start that was cut short leaves these.
  if (!hasApiAnswered(session)) {
    await releaseClaims(world, session.id);
    await removeContainers(world, await listByLabel(world, ['ps', '--all'], sessionLabel, session.id));
  }
  // A start, a load or a push that was killed could not remove its own.
  if (session.registry || session.state !== 'ready') await removeStagingTags(world, session.id);
}

/** Tries until none is left: Docker sometimes misses a node's exit, and fails a removal that works the next time. */
export async function removeCluster(
  world: World,
  clusterName: string,
  sessionId: string,
  within: number,
  mayAddMore = () => false,
): Promise<void> {
  const patienceEnds = performance.now() + within / 3;
  let emptied: Promise<void> | undefined;
  try {
    await poll({ within, every: 250, signal: world.signal }, async (signal) => {
      const unsettled = mayAddMore() && performance.now() < patienceEnds;
      const ours = async () => ownedBy(sessionId, await clusterContainers({ ...world, signal }, clusterName));
      const found = await ours();
      await (emptied ??= emptyImageStores({ ...world, signal }, found));
      await removeContainers(
        { ...world, signal },
        found.map(({ id }) => id),
      );
      const left = await ours();
      if (left.length > 0) throw new NotYet(`${left.map(({ name }) => name).join(', ')} is still there`);
      if (unsettled) throw new NotYet('kind is still starting containers');
    });
  } catch (error) {
    const remedy = `Remove it with "kind delete cluster --name ${clusterName}". ${seeManual('teardown-fails')}`;
    throw new Error(`the cluster "${clusterName}" could not be deleted. ${remedy}`, { cause: error });
  }
}

// With --force, Docker kills them side by side, without a graceful stop.
async function removeContainers(world: World, ids: string[]): Promise<void> {
  if (ids.length > 0) await docker(world, ['rm', '--force', '--volumes', ...ids], { within: 30_000 });
}
