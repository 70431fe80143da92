import type { KeyPath } from '../../base/yaml-source.ts';
import { readName, type Scope } from './scope.ts';
import { fieldOf, isMap, pathText, toJson, typeName } from './values.ts';

/** The path inside a `${{ }}`: a name, then keys and indexes. */
export type Reference = [string, ...(string | number)[]];

export class TemplateError extends Error {}

const opening = '${{';
const inside = /\s*([A-Za-z_]\w*)((?:\.[\w-]+|\[\d+\]|\['[^']*'\]|\["[^"]*"\])*)\s*\}\}/y;
const accessor = /\.([\w-]+)|\[(\d+)\]|\['([^']*)'\]|\["([^"]*)"\]/g;

export const hasPlaceholder = (value: unknown): boolean => typeof value === 'string' && /(?<!\$)\$\{\{/.test(value);

/** Fills in every `${{ }}` of a parsed value. What is filled in is never read again, so it stays one value. */
export const fill = (value: unknown, scope: Scope): unknown => fillWith(value, (each) => lookUp(each, scope));

export function fillWith(value: unknown, resolve: (reference: Reference) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => fillWith(item, resolve));
  if (typeof value === 'string') {
    if (!value.includes(opening)) return value;
    const parts = parseTemplate(value);
    return parts.length === 1 && Array.isArray(parts[0]) ? resolve(parts[0]) : joined(parts, resolve);
  }
  if (!isMap(value)) return value;
  const filled = new Map<string, unknown>();
  for (const [key, item] of Object.entries(value)) {
    const name = joined(parseTemplate(key), resolve);
    if (filled.has(name)) throw new TemplateError(`once filled in, two keys of one map are both "${name}".`);
    filled.set(name, fillWith(item, resolve));
  }
  return Object.fromEntries(filled);
}

/** Each key and value that holds a `${{`, with its place. */
export function* templatesIn(value: unknown, path: KeyPath = []): Generator<[string, KeyPath, 'key' | 'value']> {
  if (typeof value === 'string' && value.includes(opening)) yield [value, path, 'value'];
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    if (typeof key === 'string' && key.includes(opening)) yield [key, [...path, key], 'key'];
    yield* templatesIn(item, [...path, key]);
  }
}

export function parseTemplate(text: string): (string | Reference)[] {
  const parts: (string | Reference)[] = [];
  let from = 0;
  for (let at = text.indexOf(opening); at >= 0; at = text.indexOf(opening, from)) {
    if (text[at - 1] === '$') {
      parts.push(text.slice(from, at - 1) + opening);
      from = at + opening.length;
      continue;
    }
    inside.lastIndex = at + opening.length;
    const [, name, accessors = ''] = inside.exec(text) ?? [];
    if (name === undefined) {
      throw new TemplateError(
        "${{ }} takes one path, such as ${{ pod.metadata.labels['example.com/a'] }}. For the text itself, write $${{.",
      );
    }
    const keys = [...accessors.matchAll(accessor)].map(([, word, index, single, double]) =>
      index === undefined ? (word ?? single ?? double ?? '') : Number(index),
    );
    parts.push(text.slice(from, at), [name, ...keys]);
    from = inside.lastIndex;
  }
  return [...parts, text.slice(from)].filter((part) => part !== '');
}

function lookUp(reference: Reference, scope: Scope): unknown {
  let value = readName(scope, reference[0]);
  for (const [index, key] of reference.slice(1).entries()) {
    const next = fieldOf(value, key);
    if (next === undefined) {
      const [parent, fields] = [pathText(reference.slice(0, index + 1)), reference[0] === 'env' ? {} : value];
      const keys = isMap(fields) ? Object.keys(fields).filter((each) => fields[each] !== undefined) : [];
      const only = keys.length > 0 ? `, only: ${keys.join(', ')}` : '';
      throw new TemplateError(`${placeholder(reference)} has no value: ${parent} has no "${key}"${only}.`);
    }
    value = next;
  }
  return value;
}

export const placeholder = (reference: Reference): string => `${opening} ${pathText(reference)} }}`;

function joined(parts: (string | Reference)[], resolve: (reference: Reference) => unknown): string {
  const texts = parts.map((part) => {
    if (typeof part === 'string') return part;
    const value = resolve(part);
    if (typeof value !== 'object') return typeof value === 'string' ? value : toJson(value);
    throw new TemplateError(`${placeholder(part)} is ${typeName(value)}, which cannot be part of a text or a key.`);
  });
  return texts.join('');
}
