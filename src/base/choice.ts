/** Undefined where there is none, or more than one could be meant. */
export const only = <T>(items: T[]): T | undefined => (items.length === 1 ? items[0] : undefined);

/** The greatest first: by the first key, and among equals by the next. */
export const ranked = <T>(items: T[], keysOf: (item: T) => (number | boolean)[]): T[] =>
  items
    .map((item) => ({ item, keys: keysOf(item).map(Number) }))
    .sort((a, b) => a.keys.map((key, index) => (b.keys[index] ?? 0) - key).find(Boolean) ?? 0)
    .map(({ item }) => item);
