import { existsSync } from 'node:fs';
import { messageOf } from '../base/errors.ts';
import { writePrivate } from '../base/files.ts';
import { seeManual } from '../base/manual.ts';
import { poll } from '../base/poll.ts';
import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';
import { ApiError } from '../kube/api.ts';
import { sessionTarget, type Target } from '../kube/target.ts';
import { firstControlPlane, sessionKubeconfig, type Session } from '../session/session.ts';
import { creationTime, kind } from './kind.ts';

const patienceOnceCreated = 15_000;

/** Tries for as long as kind is at work, and a little longer. */
function patience({ signal }: World, created: Promise<void>) {
  let giveUpAt = Infinity;
  const giveUp = () => (giveUpAt = performance.now() + patienceOnceCreated);
  void created.then(giveUp, giveUp);
  // kind's deadline comes first, since it can say more about the cause.
  const within = creationTime + patienceOnceCreated;
  return <T>(attempt: () => Promise<T>) =>
    poll({ within, signal, isFatal: () => performance.now() > giveUpAt }, attempt);
}

/**
 * Resolves once the API server's process listens. Until then the start is short of CPU. The server then takes some
 * seconds to get ready, on one core, which is the time for work that is needed later.
 */
export async function apiServerListens(world: World, session: Session, created: Promise<void>): Promise<void> {
  const listens = shell('until true 2>/dev/null <"/dev/tcp/$HOSTNAME/6443"; do sleep 0.2; done');
  await patience(
    world,
    created,
  )(() => onNode(world, firstControlPlane(session), listens, { within: patienceOnceCreated }));
}

/** Resolves once the API server lets the admin in, which is some seconds before kind ends and hands out a kubeconfig. */
export async function connect(world: World, session: Session, created: Promise<void>): Promise<Target> {
  const patiently = patience(world, created);
  writePrivate(sessionKubeconfig(session), await patiently(() => kind(world, session, ['get', 'kubeconfig'])));
  const target = sessionTarget(session);
  try {
    await patiently(() => target.api.get('/api/v1/namespaces/kube-system', { signal: world.signal, within: 3000 }));
  } catch (error) {
    if (error instanceof ApiError) throw new Error('the API server does not let its admin in', { cause: error });
    const remedy = existsSync('/.dockerenv')
      ? "This runs in a container, and the cluster's ports are on the loopback address of Docker's host. Give the container that host's network, or run the job outside one."
      : "The cluster's ports are on the loopback address of Docker's host, so this has to run on that host.";
    throw new Error(`${messageOf(error)}\n${remedy} ${seeManual('jobs-in-a-container')}`, { cause: error });
  }
  return target;
}
