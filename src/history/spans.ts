/** In milliseconds since the epoch. `until` is Infinity for what has not ended. */
export interface Span {
  since: number;
  until: number;
}

export const overlap = (a: Span, b: Span, slack = 0): boolean =>
  a.since <= b.until + slack && b.since <= a.until + slack;

/** Two watches deliver in any order, so what happened first may be seen this much later. */
export const skew = 2000;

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
