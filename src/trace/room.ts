import type { Span } from '../history/spans.ts';

// How the report's room is shared.

/** In bytes of JSON, before compression. Filtering and opening take time in proportion. */
export const room = { objects: 8_000_000, logs: 6_000_000, stories: 3_000_000, lanes: 10_000 };

export type Room = typeof room;

/** What a reader will look at first, and so is thinned last. */
export interface Focus {
  /** Of the causes, their victims, and the failed tests' objects, with their pods. */
  keys: ReadonlySet<string>;
  /** Of the failed tests. */
  spans: Span[];
}

const favour = 20;

export const sizeOf = (data: unknown): number => JSON.stringify(data).length;

/** What each may take. The small get all that they need, and the large share the rest, by how much they matter. */
export function sharesOf(needs: { size: number; isInFocus: boolean }[], total: number): number[] {
  const all = needs.map(({ size, isInFocus }) => ({ size, weight: isInFocus ? favour : 1, share: 0 }));
  let [left, weights] = [total, all.reduce((sum, { weight }) => sum + weight, 0)];
  for (const each of all.toSorted((a, b) => a.size / a.weight - b.size / b.weight)) {
    each.share = Math.min(each.size, Math.floor((left * each.weight) / weights));
    left -= each.share;
    weights -= each.weight;
  }
  return all.map(({ share }) => share);
}

/** The indexes of those that fit, in order. The two ends come first, then the failed tests' time, then the latest. */
export function fitting(times: number[], sizeAt: (index: number) => number, share: number, { spans }: Focus): number[] {
  const latestFirst = [...times.keys()].reverse();
  const isInSpan = (index: number) =>
    spans.some(({ since, until }) => (times[index] ?? 0) >= since && (times[index] ?? 0) <= until);
  const kept = new Set<number>();
  let used = 0;
  const take = (indexes: Iterable<number>, limit: number) => {
    for (const index of indexes) {
      if (kept.has(index)) continue;
      if (used + sizeAt(index) > limit) return;
      used += sizeAt(index);
      kept.add(index);
    }
  };
  take(latestFirst.slice(0, 1), share);
  take(times.keys(), used + (share - used) / 8);
  take(latestFirst, used + (share - used) / 4);
  take(latestFirst.values().filter(isInSpan), share);
  take(latestFirst, share);
  return [...kept].sort((a, b) => a - b);
}
