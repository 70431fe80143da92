import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { InputError, messageOf } from '../base/errors.ts';
import { firstLine } from '../base/text.ts';
import { homeOf, type Environment } from '../base/world.ts';

export class NoSuchContext extends InputError {}

/** The user's own kubeconfig, merged as kubectl would, with that context selected. */
export function loadUserContext(env: Environment, context: string): KubeConfig {
  const files = userKubeconfigs(env).filter((file) => existsSync(file));
  const configs = files.flatMap((file) => loadFile(file) ?? []);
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
  throw new NoSuchContext({
    subject: '--context',
    message: `there is no context "${context}" in ${userKubeconfigs(env).join(', ')}. Its contexts: ${known}.`,
  });
}

/** kubectl takes an empty file, which the library does not. */
function loadFile(file: string): KubeConfig | undefined {
  try {
    if (readFileSync(file, 'utf8').trim() === '') return undefined;
    const config = new KubeConfig();
    config.loadFromFile(file);
    return config;
  } catch (error) {
    // The rest of a syntax error quotes the file, with any token or key in it.
    const message = `${file} cannot be used as a kubeconfig: ${firstLine(messageOf(error))}. Mend it, or set KUBECONFIG.`;
    throw new InputError({ subject: '--context', message });
  }
}

export const userKubeconfigs = (env: Environment): string[] =>
  env.KUBECONFIG ? env.KUBECONFIG.split(delimiter).filter(Boolean) : [join(homeOf(env), '.kube', 'config')];
