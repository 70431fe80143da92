import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { writePrivate } from '../base/files.ts';
import { inPhase, type World } from '../base/world.ts';
import type { Settings } from '../inputs/settings.ts';
import { sessionTarget } from '../kube/target.ts';
import { loadUserContext } from '../kube/user-context.ts';
import { askRecorder, startRecorder } from '../recording/recorder-process.ts';
import { createSession, sessionKubeconfig, updateSession, type Session } from '../session/session.ts';
import { tearDown } from './down.ts';

/** Starts a session for a cluster that something else made. Nothing is created in it, and `down` leaves it alone. */
export async function recordContext(
  world: World,
  names: Pick<Session, 'context' | 'clusterName' | 'withoutLogs'>,
  { guards, helmreleases, diagnostics, reveal, test_reports: testReports }: Settings,
): Promise<Session> {
  const kubeconfig = withContextAlone(loadUserContext(world.env, names.context));
  const settings = { guards, helmreleases, diagnostics, reveal, testReports, ignoreFailedClean: false };
  const session = createSession(world.env, { ...names, ...settings, ownership: 'borrowed' });
  try {
    updateSession(session, { state: 'starting' });
    writePrivate(sessionKubeconfig(session), kubeconfig);
    await inPhase(world, 'Start the recorder', async (world) => {
      await sessionTarget(session).api.get('/version', { signal: world.signal });
      await startRecorder(world, session);
      // The caller's next command may change the cluster, so the watches have to be open by then.
      if (guards !== 'off') await askRecorder(world, session).answering;
    });
    updateSession(session, { state: 'ready' });
    return session;
  } catch (error) {
    await tearDown(world, session);
    throw error;
  }
}

/** The credentials of the user's other clusters have no place in the session. */
function withContextAlone(all: KubeConfig): string {
  const currentContext = all.getCurrentContext();
  const one = new KubeConfig();
  one.loadFromOptions({
    clusters: [all.getCurrentCluster()].filter(Boolean),
    users: [all.getCurrentUser()].filter(Boolean),
    contexts: [all.getContextObject(currentContext)],
    currentContext,
  });
  return one.exportConfig();
}
