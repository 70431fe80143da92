import { existsSync } from 'node:fs';
import { writePrivate } from '../base/files.ts';
import { seeManual } from '../base/manual.ts';
import { poll } from '../base/poll.ts';
import { firstControlPlane, sessionKubeconfig, type Session } from '../base/session.ts';
import type { World } from '../base/world.ts';
import { onNode, shell } from './docker.ts';
import { kind } from './kind.ts';
import { sessionTarget, type Target } from './target.ts';

/** Fetches the credentials as soon as kubeadm has written them, which is some seconds before kind hands them out. */
export async function fetchKubeconfig(world: World, session: Session): Promise<void> {
  const written = shell('until [[ -s /etc/kubernetes/admin.conf ]]; do sleep 0.2; done');
  await onNode(world, firstControlPlane(session), written, { within: 5 * 60_000 });
  writePrivate(sessionKubeconfig(session), await kind(world, session, ['get', 'kubeconfig']));
}

/** Resolves once the API server answers, and lets the admin in. */
export async function reachApi(world: World, session: Session, within: number): Promise<Target> {
  const target = sessionTarget(session);
  try {
    await poll({ within, signal: world.signal }, (signal) =>
      target.api.get('/api/v1/namespaces/kube-system', { signal, within: 3000 }),
    );
  } catch (error) {
    world.signal.throwIfAborted();
    const hint = existsSync('/.dockerenv')
      ? ". This runs in a container, and the cluster's ports are on the loopback address of Docker's host. Share that host's network, or run the job outside a container"
      : '';
    throw new Error(`the API server cannot be reached${hint}. ${seeManual('jobs-in-a-container')}`, { cause: error });
  }
  return target;
}
