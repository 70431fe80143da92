import type { V1Secret } from '@kubernetes/client-node';
import type { Environment } from '../base/world.ts';
import { shortestLiteral } from './literal-remover.ts';
import { looksSecret } from './redaction.ts';

// Secrets also hold words such as "true" and "admin", whose removal would make every log unreadable.
const shortestOtherValue = 8;

export const isPublicKey = (key: string): boolean => key === 'namespace' || key.endsWith('.crt');

export function secretValuesOf({ data = {} }: Pick<V1Secret, 'data'>): string[] {
  return Object.entries(data).flatMap(([key, encoded]) => {
    const value = Buffer.from(encoded, 'base64').toString();
    return !isPublicKey(key) && value.trim().length >= (looksSecret(key) ? shortestLiteral : shortestOtherValue)
      ? [value]
      : [];
  });
}

export const secretEnv = (env: Environment): string[] =>
  Object.entries(env).flatMap(([name, value]) =>
    // The shell's PWD is a folder.
    value && name !== 'PWD' && looksSecret(name) && !/^(?:true|false)$/i.test(value) ? [value] : [],
  );
