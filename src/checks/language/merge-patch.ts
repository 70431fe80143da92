import { isDeepStrictEqual } from 'node:util';
import { matches } from './match.ts';
import { fieldOf, isMap, type Fields } from './values.ts';

/**
 * The JSON merge patch that takes `live` from `last` to `wanted`, as `kubectl apply` computes it for a custom resource:
 * what `last` has and `wanted` lacks is removed, and what only `live` has is left alone.
 */
export function mergePatch(last: unknown, wanted: Fields, live: unknown = last): Fields {
  const removed = Object.keys(isMap(last) ? last : {}).filter((key) => !Object.hasOwn(wanted, key));
  const changed = Object.entries(wanted).flatMap(([key, value]): [string, unknown][] => {
    const [before, now] = [fieldOf(last, key), fieldOf(live, key)];
    if (!isMap(value) || !isMap(now))
      return isDeepStrictEqual(before, value) && matches(value, now) ? [] : [[key, value]];
    const inner = mergePatch(before, value, now);
    return Object.keys(inner).length > 0 ? [[key, inner]] : [];
  });
  return Object.fromEntries([...removed.map((key): [string, unknown] => [key, null]), ...changed]);
}
