import { addAbortListener } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from './errors.ts';
import { formatDuration } from './time.ts';

/** An attempt looked, and what it waits for does not hold. Any other error means that it could not look. */
export class NotYet extends Error {}

export class DeadlineError extends Error {
  /** What the last attempt threw. */
  readonly last: unknown;

  constructor(within: number, last: unknown) {
    super(`after ${formatDuration(within)}: ${messageOf(last)}`);
    this.last = last;
  }

  get outcome(): 'fail' | 'unknown' {
    return this.last instanceof NotYet ? 'fail' : 'unknown';
  }
}

export interface PollOptions {
  within: number;
  /** `within` counts from when this settles. Default: from the start. */
  from?: Promise<unknown>;
  signal: AbortSignal;
  /** The pause between attempts. Default: 200 ms. */
  every?: number;
  /** Errors that waiting cannot cure. They are thrown at once. */
  isFatal?: (error: unknown) => boolean;
  /** Called before each attempt; the pause after that attempt ends early when the promise resolves. */
  changed?: () => Promise<unknown>;
}

// The attempt that is under way at the deadline may finish, so that a short wait still gets one real look.
const lastAttemptGrace = 3000;

/** Repeats the attempt until it returns. At the deadline, throws a DeadlineError with what was last seen. */
export async function poll<T>(options: PollOptions, attempt: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const { within, from, signal, every = 200, isFatal, changed } = options;
  let end = Infinity;
  const hung = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let isOver = false;
  const startClock = () => {
    if (isOver) return;
    end = performance.now() + within;
    timer = setTimeout(() => hung.abort(new Error('no answer came in time')), within + lastAttemptGrace);
  };
  if (from) void from.then(startClock, startClock);
  else startClock();
  const attemptSignal = AbortSignal.any([signal, hung.signal]);
  try {
    for (;;) {
      signal.throwIfAborted();
      const change = changed?.();
      try {
        return await attempt(attemptSignal);
      } catch (error) {
        signal.throwIfAborted();
        if (isFatal?.(error)) throw error;
        if (performance.now() >= end) throw new DeadlineError(within, error);
      }
      await pause(Math.min(every, end - performance.now()), signal, change);
    }
  } finally {
    isOver = true;
    clearTimeout(timer);
  }
}

/** Ends early, and quietly, at the abort or the change. */
export async function pause(milliseconds: number, signal: AbortSignal, change?: Promise<unknown>): Promise<void> {
  const over = new AbortController();
  const slept = sleep(Math.max(milliseconds, 0), undefined, { signal: AbortSignal.any([signal, over.signal]) });
  await Promise.race(change ? [slept, change] : [slept]).catch(() => undefined);
  over.abort();
}

/** For work that is shared, and so goes on. */
export function unlessAborted<T>(
  work: Promise<T>,
  signal: AbortSignal,
  why = (): unknown => signal.reason,
): Promise<T> {
  const { promise: stopped, reject } = Promise.withResolvers<never>();
  const listening = addAbortListener(signal, () => reject(why()));
  return Promise.race([work, stopped]).finally(() => listening[Symbol.dispose]());
}
