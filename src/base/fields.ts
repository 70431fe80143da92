import { isDeepStrictEqual } from 'node:util';

/** A JSON object. */
export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The JSON merge patch (RFC 7386) from one version to the next. A field that is null counts as absent. */
export function changesBetween(before: Fields, after: Fields): Fields {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return Object.fromEntries(
    [...keys].flatMap((key): [string, unknown][] => {
      const [was, is] = [ownField(before, key) ?? null, ownField(after, key) ?? null];
      if (!isFields(was) || !isFields(is)) return isDeepStrictEqual(was, is) ? [] : [[key, is]];
      const inner = changesBetween(was, is);
      return Object.keys(inner).length > 0 ? [[key, inner]] : [];
    }),
  );
}

/** The next version. It shares all that has not changed with the one before. */
export function withChanges(before: unknown, changes: unknown): unknown {
  if (!isFields(before) || !isFields(changes)) return changes;
  const changed = Object.entries(changes).map(([key, change]) => [key, withChanges(ownField(before, key), change)]);
  const after = { ...before, ...Object.fromEntries(changed) } as Fields;
  return Object.values(changes).includes(null)
    ? Object.fromEntries(Object.entries(after).filter(([, value]) => value !== null))
    : after;
}

const ownField = (fields: Fields, key: string): unknown => (Object.hasOwn(fields, key) ? fields[key] : undefined);
