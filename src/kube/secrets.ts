import type { V1Secret } from '@kubernetes/client-node';
import { messageOf } from '../base/errors.ts';
import { secretEnv, secretValuesOf } from '../credentials/known-secrets.ts';
import type { Api } from './api.ts';
import type { Raw } from './objects.ts';
import { listPods, type Pod } from './pods.ts';

export const secretsPath = '/api/v1/secrets';

/** A field selector. Helm's records are large and compressed, so no log repeats one. */
export const withoutHelmRecords = 'type!=helm.sh/release.v1';

/** The values of the cluster's Secrets, and of its pods' secret variables. They stay in memory, only to be removed. */
export async function listSecretValues(api: Api, signal: AbortSignal): Promise<string[]> {
  const [secrets, pods] = await Promise.all([
    api.list<Raw<V1Secret>>(secretsPath, { signal, query: { fieldSelector: withoutHelmRecords } }),
    // Whoever may not list all pods may still read a log, and a variable that stands in a manifest is hardly hidden.
    listPods(api, {}, signal).catch(() => []),
  ]).catch((error: unknown) => {
    throw unreadSecrets(error);
  });
  return [...secrets.items.flatMap(secretValuesOf), ...pods.flatMap(secretEnvOfPod)];
}

export const unreadSecrets = (error: unknown): Error => new Error(`the Secrets cannot be read: ${messageOf(error)}`);

export function secretEnvOfPod({ spec }: Pod): string[] {
  const containers = [spec?.containers, spec?.initContainers, spec?.ephemeralContainers].flatMap((each) => each ?? []);
  return containers.flatMap(({ env = [] }) =>
    secretEnv(Object.fromEntries(env.map(({ name, value }) => [name, value]))),
  );
}
