/** In milliseconds since the epoch. `until` is Infinity for what has not ended. */
export interface Span {
  since: number;
  until: number;
}

export const overlap = (a: Span, b: Span, slack = 0): boolean =>
  a.since <= b.until + slack && b.since <= a.until + slack;

interface Branch<T> extends Span {
  leaves: T[];
  halves: Branch<T>[];
}

function branchOf<T extends Span>(all: T[]): Branch<T> {
  const half = all.length >> 1;
  const halves = half > 8 ? [branchOf(all.slice(0, half)), branchOf(all.slice(half))] : [];
  const parts: Span[] = half > 8 ? halves : all;
  const [since, until] = [Math.min(...parts.map((each) => each.since)), Math.max(...parts.map((each) => each.until))];
  return { since, until, halves, leaves: half > 8 ? [] : all };
}

const trees = new WeakMap<Span[], Branch<Span>>();

/** Those that overlap the span, of a list that never changes. One that is roughly in the order of time is not read whole. */
export function during<T extends Span>(all: T[], span: Span, slack = 0): T[] {
  const found: Span[] = [];
  const search = ({ leaves, halves }: Branch<Span>): void => {
    for (const each of leaves) if (overlap(each, span, slack)) found.push(each);
    for (const each of halves) if (overlap(each, span, slack)) search(each);
  };
  const tree = trees.get(all) ?? branchOf(all);
  trees.set(all, tree);
  search(tree);
  return found as T[];
}

/** Two watches deliver in any order, so what happened first may be seen this much later. */
export const skew = 2000;

// A test that breaks something on purpose sees it at once and cleans up. One that fails has waited in vain.
export const waitedInVain = 30_000;

export interface Recurrence {
  count: number;
  firstAt: number;
  lastAt: number;
  /** The time between the last two bursts, to tell when the next is overdue. */
  lastGap?: number;
}

const burst = 1000;

/** With one more time, or with several that were noted as one. */
export function recur(
  earlier: Recurrence | undefined,
  more: { at: number; count?: number; lastAt?: number },
): Recurrence {
  const { at, count = 1, lastAt = at } = more;
  const gap = count > 1 ? (lastAt - at) / (count - 1) : at - (earlier?.lastAt ?? at);
  return {
    count: (earlier?.count ?? 0) + count,
    firstAt: Math.min(earlier?.firstAt ?? at, at),
    lastAt: Math.max(earlier?.lastAt ?? lastAt, lastAt),
    lastGap: gap >= burst ? gap : earlier?.lastGap,
  };
}

/** When what recurs is over unless it has happened again. Controllers double their pause each time. */
export const overdueAt = (lastAt: number, lastGap = 0): number => lastAt + Math.max(2.5 * lastGap, 10_000) + 5000;

/** Cuts the sequence before each item that does not continue the run so far. */
export function runsOf<T>(all: T[], continues: (item: T, before: T) => boolean): [T, ...T[]][] {
  const runs: [T, ...T[]][] = [];
  for (const item of all) {
    const run = runs.at(-1);
    if (run && continues(item, lastOf(run))) run.push(item);
    else runs.push([item]);
  }
  return runs;
}

export const lastOf = <T>(run: [T, ...T[]]): T => run.at(-1) ?? run[0];
