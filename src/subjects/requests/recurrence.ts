import type { Recurrence } from './request-digest.ts';

/** Requests that are closer together than this are one burst. */
const burst = 1000;

/** With one more time. */
export function recur(earlier: Recurrence | undefined, at: number): Recurrence {
  if (!earlier) return { count: 1, firstAt: at, lastAt: at };
  const { count, firstAt, lastAt, lastGap } = earlier;
  return {
    count: count + 1,
    firstAt: Math.min(firstAt, at),
    lastAt: Math.max(lastAt, at),
    lastGap: at - lastAt >= burst ? at - lastAt : lastGap,
  };
}
