import { removed } from './literal-remover.ts';
import { linesWithinKeys } from './private-keys.ts';

/**
 * Keys whose values are names, and no free text. They are never filtered: a Secret may hold a word such as `postgres`
 * that also names a StatefulSet, and objects are linked by their names.
 */
const nameKeys = new Set([
  ...['key', 'source', 'type', 'subject', 'name', 'namespace', 'kind', 'uid', 'podUid', 'podName', 'owner', 'release'],
  ...['container', 'group', 'version', 'resource', 'subresource', 'user', 'file', 'victims', 'mutatedBy', 'commit'],
  // Our own words.
  ...['check', 'outcome', 'by', 'decision', 'link', 'reportUrl', 'replayCommands'],
]);

/** Keys that verdicts depend on. They hold one word, such as `Failed`; anything else there is free text. */
const wordKeys = new Set(['reason', 'status', 'phase', 'waiting', 'verb']);

const isTime = (text: string): boolean => /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?Z$/.test(text);

/** Maps whose values are names. */
const labelKeys = new Set(['labels', 'selector', 'nodeSelector']);

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

/** A copy of plain data, in which each string that is free text has been changed. */
export const mapTexts = <T>(data: T, change: (text: string) => string): T => mapValue(data, change, false) as T;

function mapValue(value: unknown, change: (text: string) => string, isName: boolean): unknown {
  if (typeof value === 'string') return isName || isTime(value) ? value : change(value);
  if (Array.isArray(value)) return withoutKeys(value).map((item) => mapValue(item, change, isName));
  if (!isFields(value)) return value;
  const mapField = (key: string, item: unknown) => {
    if (labelKeys.has(key) && isFields(item) && Object.values(item).every((each) => !isFields(each))) return item;
    if (wordKeys.has(key) && typeof item === 'string' && /^(?:pending-)?[A-Za-z]+$/.test(item)) return item;
    // The reason of a cause is our own word too, while that of an event is whatever its author wrote.
    return mapValue(item, change, nameKeys.has(key) || (key === 'reason' && 'evidence' in value));
  };
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapField(key, item)]));
}

/** Evidence and logs are lists of lines, over which a private key is spread. */
function withoutKeys(items: unknown[]): unknown[] {
  const lines = items
    .map((item) => (isFields(item) ? item.text : item))
    .map((it) => (typeof it === 'string' ? it : ''));
  if (!lines.some((line) => line.includes('PRIVATE KEY'))) return items;
  const within = linesWithinKeys(lines);
  return items.map((item, index) =>
    !within.has(index) ? item : isFields(item) ? { ...item, text: removed } : removed,
  );
}

/** Each different text of the data, once. */
export function textsOf<T>(data: T, map: (data: T, change: (text: string) => string) => T = mapTexts): string[] {
  const texts = new Set<string>();
  map(data, (text) => (texts.add(text), text));
  return [...texts];
}
