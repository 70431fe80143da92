import { delimiter } from 'node:path';
import type { Environment } from '../base/world.ts';
import { listSessions, requireSession } from '../session/session.ts';
import { Api } from './api.ts';
import { sessionTarget, type Target } from './target.ts';

export interface TargetChoice {
  clusterName?: string;
  context?: string;
}

/** Never follows the current context: a stray KUBECONFIG must not aim a test at production. */
export async function chooseTarget(env: Environment, { clusterName, context }: TargetChoice): Promise<Target> {
  if (!context) return sessionTarget(requireSession(env, clusterName));
  const session = listSessions(env).find((each) => each.context === context);
  if (session) return sessionTarget(session);
  // It loads the client library, which a `guard` that asks the recorder never needs.
  const { loadUserContext, userKubeconfigs } = await import('./user-context.ts');
  const api = new Api(loadUserContext(env, context));
  return { api, context, kubeconfig: userKubeconfigs(env).join(delimiter), kubectl: 'kubectl' };
}
