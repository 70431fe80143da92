import type { V1Secret } from '@kubernetes/client-node';
import { secretEnv, secretValuesOf } from '../credentials/known-secrets.ts';
import type { Api } from './api.ts';
import type { Raw } from './objects.ts';
import type { Pod } from './pods.ts';

/** The values of the cluster's Secrets. They stay in memory, only to be removed from what is collected. */
export async function readSecretValues(api: Api, signal: AbortSignal): Promise<string[]> {
  // Helm's records are large and compressed, so no log repeats one.
  const query = { fieldSelector: 'type!=helm.sh/release.v1' };
  const { items } = await api.list<Raw<V1Secret>>('/api/v1/secrets', { signal, query });
  return items.flatMap(secretValuesOf);
}

export function secretEnvOfPod({ spec }: Pod): string[] {
  const containers = [spec?.containers, spec?.initContainers, spec?.ephemeralContainers].flatMap((each) => each ?? []);
  return containers.flatMap(({ env = [] }) =>
    secretEnv(Object.fromEntries(env.map(({ name, value }) => [name, value]))),
  );
}
