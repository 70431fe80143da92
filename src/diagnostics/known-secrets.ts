import type { V1Pod, V1Secret } from '@kubernetes/client-node';
import type { Environment } from '../base/world.ts';
import type { Api } from '../cluster/api.ts';
import type { Raw } from '../cluster/objects.ts';
import { shortestLiteral } from './literal-remover.ts';
import { looksSecret } from './redaction.ts';

/** The values of the cluster's Secrets. They stay in memory, only to be removed from what is collected. */
export async function readSecretValues(api: Api, signal: AbortSignal): Promise<string[]> {
  // Helm's records are large and compressed, so no log repeats one.
  const query = { fieldSelector: 'type!=helm.sh/release.v1' };
  const { items } = await api.list<Raw<V1Secret>>('/api/v1/secrets', { signal, query });
  return items.flatMap(secretValuesOf);
}

// Secrets also hold words such as "true" and "admin", whose removal would make every log unreadable.
const shortestOtherValue = 8;

export function secretValuesOf({ data = {} }: Pick<V1Secret, 'data'>): string[] {
  return Object.entries(data).flatMap(([key, encoded]) => {
    const value = Buffer.from(encoded, 'base64').toString();
    const isPublic = key === 'namespace' || key.endsWith('.crt');
    return !isPublic && value.trim().length >= (looksSecret(key) ? shortestLiteral : shortestOtherValue) ? [value] : [];
  });
}

export function secretEnvOfPod({ spec }: Raw<V1Pod>): string[] {
  const containers = [spec?.containers, spec?.initContainers, spec?.ephemeralContainers].flatMap((each) => each ?? []);
  return containers.flatMap(({ env = [] }) =>
    secretEnv(Object.fromEntries(env.map(({ name, value }) => [name, value]))),
  );
}

export const secretEnv = (env: Environment): string[] =>
  Object.entries(env).flatMap(([name, value]) =>
    // The shell's PWD is a folder.
    value && name !== 'PWD' && looksSecret(name) && !/^(?:true|false)$/i.test(value) ? [value] : [],
  );
