import { homedir } from 'node:os';
import type { Explanation } from './cause.ts';
import { formatDuration } from './time.ts';

export type Environment = Record<string, string | undefined>;

export const homeOf = (env: Environment): string => env.HOME || homedir();

/** Progress for people. Any text may be passed: each implementation keeps it from being read as a command. */
export interface Log {
  info(text: string): void;
  /** Times the work and shows it as one unit. Phases may overlap; the work logs through the Log that it is given. */
  phase<T>(title: string, work: (log: Log) => Promise<T>): Promise<T>;
}

/** What work needs from outside. It is passed in, so tests need no module mocks. */
export interface World {
  env: Environment;
  log: Log;
  /** Aborted by a cancel or a deadline. Every program, request and wait ends with it. */
  signal: AbortSignal;
  /** Is given the causes, filtered, as soon as they are known, in case the work is killed before it returns them. */
  onCauses?: (explanation: Explanation) => void;
  /** Makes the pauses between a download's attempts. Default: the real timer. */
  sleep?: (milliseconds: number) => Promise<unknown>;
}

export const silentLog: Log = { info: () => undefined, phase: (_, work) => work(silentLog) };

export const inPhase = <T>(world: World, title: string, work: (world: World) => Promise<T>): Promise<T> =>
  world.log.phase(title, (log) => work({ ...world, log }));

/** For clean-up, which has to run after a cancel too. Bound it with `withDeadline`. */
export const uncancellable = (world: World): World => ({ ...world, signal: new AbortController().signal });

/** Aborts the work's signal at the deadline, and rejects then even if the work ignores its signal. */
export async function withDeadline<T>(world: World, within: number, work: (world: World) => Promise<T>): Promise<T> {
  const deadline = new AbortController();
  const { promise: expired, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => {
    const error = new Error(`not finished after ${formatDuration(within)}`);
    reject(error);
    deadline.abort(error);
  }, within);
  try {
    return await Promise.race([work({ ...world, signal: AbortSignal.any([world.signal, deadline.signal]) }), expired]);
  } finally {
    clearTimeout(timer);
  }
}

/** The reason of an abort that leaves the process only seconds, unlike a deadline. */
export class Cancelled extends Error {}

/** A signal that the first SIGINT, SIGTERM or SIGHUP aborts. Later ones change nothing: clean-up is bounded. */
export function cancelSignal(): AbortSignal {
  const cancel = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => cancel.abort(new Cancelled(`cancelled by ${name}`)));
  }
  return cancel.signal;
}
