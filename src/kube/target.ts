import { existsSync } from 'node:fs';
import { run, type RunOptions } from '../base/process.ts';
import type { World } from '../base/world.ts';
import { sessionKubeconfig, type Session } from '../session/session.ts';
import { Api } from './api.ts';

/** The cluster that a command acts on. */
export interface Target {
  api: Api;
  context: string;
  /** A value for $KUBECONFIG. */
  kubeconfig: string;
  kubectl: string;
  /** Absent when --context names a cluster that kindguard neither made nor records. */
  session?: Session;
}

export function sessionTarget(session: Session): Target {
  const { context, clusterName, tools } = session;
  const kubeconfig = sessionKubeconfig(session);
  if (!existsSync(kubeconfig)) {
    throw new Error(`the cluster "${clusterName}" never came up. Run "kindguard down", then "kindguard up".`);
  }
  return { api: Api.fromFile(kubeconfig, context), context, kubeconfig, kubectl: tools?.kubectl ?? 'kubectl', session };
}

export const kubectl = (world: World, target: Target, args: string[], options?: RunOptions): Promise<string> =>
  run(world, target.kubectl, [`--context=${target.context}`, ...args], {
    ...options,
    env: { ...options?.env, KUBECONFIG: target.kubeconfig },
  });
