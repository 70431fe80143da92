import { unescape } from 'node:querystring';
import type { V1Secret } from '@kubernetes/client-node';
import { parseDocument } from 'yaml';
import { isFields } from '../base/fields.ts';
import { isPublicKey } from './known-secrets.ts';
import type { OutsideValues } from './outside-values.ts';
import { looksSecret, shapesIn } from './redaction.ts';

/** A larger file is searched as text, which misses only a value that has spaces or escapes. */
const longestParsed = 64 * 1024;

/** A program reads a file or a URL from a Secret, and logs one field of it. */
export function learnSecretParts({ data = {} }: Pick<V1Secret, 'data'>, outside: OutsideValues): void {
  function learn(text: string, key: string, isField: boolean): void {
    outside.learn(text);
    if (isField && looksSecret(key)) outside.learnPassword(text);
    for (const password of shapesIn(text))
      for (const each of [password, unescape(password)]) outside.learnPassword(each);
    if (!text.includes(':') || text.length > longestParsed) return;
    for (const [inner, value] of fieldsOf(parsed(text), key)) if (value !== text.trim()) learn(value, inner, true);
  }
  for (const [key, encoded] of Object.entries(data))
    if (!isPublicKey(key)) learn(Buffer.from(encoded, 'base64').toString(), key, false);
}

/** JSON is YAML too. Every scalar stays as it is written. */
function parsed(text: string): unknown {
  try {
    const document = parseDocument(text, { schema: 'failsafe', logLevel: 'silent' });
    return document.errors.length > 0 ? undefined : document.toJS();
  } catch {
    return undefined;
  }
}

function* fieldsOf(value: unknown, key: string, depth = 0): Generator<[key: string, value: string]> {
  if (typeof value === 'string' && depth > 0) yield [key, value];
  // An alias may refer to what holds it.
  if (depth > 20) return;
  if (Array.isArray(value)) for (const item of value) yield* fieldsOf(item, key, depth + 1);
  if (isFields(value)) for (const [inner, item] of Object.entries(value)) yield* fieldsOf(item, inner, depth + 1);
}
