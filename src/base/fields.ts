import { isDeepStrictEqual } from 'node:util';
import { isFields, ownField, type Fields } from './json-fields.ts';

export { isFields, withChanges, type Fields } from './json-fields.ts';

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
