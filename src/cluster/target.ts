import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { InputError } from '../base/errors.ts';
import { run, type RunOptions } from '../base/process.ts';
import { listSessions, requireSession, sessionKubeconfig, type Session } from '../base/session.ts';
import type { Environment, World } from '../base/world.ts';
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

export interface TargetChoice {
  clusterName?: string;
  context?: string;
}

/** Never follows the current context: a stray KUBECONFIG must not aim a test at production. */
export function chooseTarget(env: Environment, { clusterName, context }: TargetChoice): Target {
  if (!context) return sessionTarget(requireSession(env, clusterName));
  const session = listSessions(env).find((each) => each.context === context);
  if (session) return sessionTarget(session);
  const api = new Api(loadUserContext(env, context));
  return { api, context, kubeconfig: userKubeconfigs(env).join(delimiter), kubectl: 'kubectl' };
}

export function sessionTarget(session: Session): Target {
  const { context, clusterName, tools } = session;
  const kubeconfig = sessionKubeconfig(session);
  if (!existsSync(kubeconfig)) {
    throw new Error(`the cluster "${clusterName}" never came up. Run "kindguard down", then "kindguard up".`);
  }
  return { api: Api.fromFile(kubeconfig, context), context, kubeconfig, kubectl: tools?.kubectl ?? 'kubectl', session };
}

/** The user's own kubeconfig, merged as kubectl would, with that context selected. */
export function loadUserContext(env: Environment, context: string): KubeConfig {
  const files = userKubeconfigs(env).filter((file) => existsSync(file));
  const configs = files.map((file) => {
    const config = new KubeConfig();
    config.loadFromFile(file);
    return config;
  });
  // Look-ups take the first entry of a name, which is kubectl's rule too.
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: configs.flatMap((config) => config.clusters),
    users: configs.flatMap((config) => config.users),
    contexts: configs.flatMap((config) => config.contexts),
    currentContext: context,
  });
  if (merged.getContextObject(context)) return merged;
  const known = merged.contexts.map(({ name }) => name).join(', ') || 'none';
  throw new InputError({
    subject: '--context',
    message: `there is no context "${context}" in ${userKubeconfigs(env).join(', ')}. Its contexts: ${known}.`,
  });
}

export const kubectl = (world: World, target: Target, args: string[], options?: RunOptions): Promise<string> =>
  run(world, target.kubectl, [`--context=${target.context}`, ...args], {
    ...options,
    env: { ...options?.env, KUBECONFIG: target.kubeconfig },
  });

const userKubeconfigs = (env: Environment): string[] =>
  env.KUBECONFIG ? env.KUBECONFIG.split(delimiter).filter(Boolean) : [join(env.HOME || homedir(), '.kube', 'config')];
