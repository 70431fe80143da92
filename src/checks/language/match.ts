import type { KeyPath } from '../../base/yaml-source.ts';
import { fieldOf, isMap, pathText, toJson } from './values.ts';

export interface Mismatch {
  path: KeyPath;
  expected: unknown;
  /** Undefined where there is no such key. */
  seen: unknown;
}

/**
 * Where `seen` does not hold all of `expected`. Maps may have more keys, and `null` asks for no such key. Each item of
 * a list needs an item of its own, in any order; an empty list asks for no items. Text in the place of a map or a
 * list is read as JSON.
 */
function* mismatches(expected: unknown, given: unknown, path: KeyPath = []): Generator<Mismatch> {
  const seen = isMap(expected) || Array.isArray(expected) ? structureOf(given) : given;
  const here = { path, expected, seen };
  const isMissing = seen === undefined || seen === null;
  if (Array.isArray(expected)) {
    if (Array.isArray(seen) && expected.length > 0) yield* listMismatches(expected, seen, path);
    else if (expected.length > 0 || !(isMissing || (Array.isArray(seen) && seen.length === 0))) yield here;
  } else if (isMap(expected)) {
    const entries = Object.entries(expected);
    // The server leaves out an empty map, so the last label to go takes `labels` with it.
    if (!isMap(seen) && !(isMissing && entries.length > 0)) yield here;
    // A missing map is one difference, however many keys it should have.
    else if (isMissing && [...scalarPaths(expected)].length > 1) yield here;
    else for (const [key, item] of entries) yield* mismatches(item, fieldOf(seen, key), [...path, key]);
  } else if (expected === null ? !isMissing : comparable(expected) !== comparable(seen)) {
    yield here;
  }
}

/** Operators keep state as JSON in annotations and ConfigMaps, which hold only text. */
function structureOf(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

export const matches = (expected: unknown, seen: unknown): boolean => mismatches(expected, seen).next().done === true;

const shownMismatches = 8;

/** A headline and a short diff, or undefined if all of `expected` holds. */
export function difference(expected: unknown, seen: unknown, isHidden?: (path: KeyPath) => boolean) {
  const found = [...mismatches(expected, seen)];
  if (found.length === 0) return undefined;
  const lines = found.slice(0, shownMismatches).flatMap(({ path, ...values }) => {
    const shown = (value: unknown) => {
      if (value === undefined || value === null) return '(missing)';
      return isHidden?.(path) ? '(hidden)' : toJson(value);
    };
    const label = path.length > 0 ? `${pathText(path)}: ` : '';
    return [`- ${label}${shown(values.expected)}`, `+ ${label}${shown(values.seen)}`];
  });
  const more = found.length > shownMismatches ? [`and ${found.length - shownMismatches} more`] : [];
  return [`differs at ${pathText(found[0]?.path ?? []) || 'the top'} (- expected, + seen)`, ...lines, ...more].join(
    '\n',
  );
}

// The server's integers have been rounded by JSON.parse, so the user's are rounded too.
const comparable = (value: unknown): unknown => (typeof value === 'bigint' ? Number(value) : value);

/** Pairs items by augmenting paths: taking the first that fits could use up the only one that fits a later item. */
function* listMismatches(expected: unknown[], seen: unknown[], path: KeyPath): Generator<Mismatch> {
  const candidatesOf = candidateIndex(seen);
  const takenBy = new Map<number, unknown>();
  const place = (item: unknown, tried: Set<number>): boolean => {
    const fits = (index: number) => !tried.has(index) && matches(item, seen[index]);
    const candidates = candidatesOf(item);
    const index =
      candidates.find((each) => !takenBy.has(each) && fits(each)) ??
      candidates.find((each) => takenBy.has(each) && fits(each) && place(takenBy.get(each), tried.add(each)));
    if (index !== undefined) takenBy.set(index, item);
    return index !== undefined;
  };
  for (const item of expected.filter((each) => !place(each, new Set()))) {
    const [index, ...others] = seen.length === 1 ? [0] : candidatesOf(item);
    const isEvident = isMap(item) && index !== undefined && others.length === 0 && !takenBy.has(index);
    if (isEvident) yield* mismatches(item, seen[index], [...path, index]);
    else yield { path, expected: [item], seen };
  }
}

/** Narrows the items that can fit by one scalar, such as a name, which keeps long lists linear. */
function candidateIndex(seen: unknown[]): (item: unknown) => number[] {
  const all = [...seen.keys()];
  const indexes = new Map<string, Map<unknown, number[]>>();
  return (item) => {
    const groups = [...scalarPaths(item)].map((path) => {
      const keyOf = (value: unknown) => comparable(path.reduce((at, key) => fieldOf(structureOf(at), key), value));
      const index = indexes.get(toJson(path)) ?? Map.groupBy(all, (each) => keyOf(seen[each]));
      indexes.set(toJson(path), index);
      return index.get(keyOf(item)) ?? [];
    });
    // A field that fits no item is the mismatch to show, so another one picks the item to show it in.
    const narrowest = groups.filter((group) => group.length > 0).sort((a, b) => a.length - b.length)[0];
    return narrowest ?? (groups.length > 0 ? [] : all);
  };
}

function* scalarPaths(value: unknown, path: string[] = []): Generator<string[]> {
  if (isMap(value)) for (const [key, item] of Object.entries(value)) yield* scalarPaths(item, [...path, key]);
  else if (typeof value !== 'object') yield path;
}
