import { messageOf } from '../base/errors.ts';
import { DeadlineError, NotYet, poll } from '../base/poll.ts';
import { formatDuration } from '../base/time.ts';
import { ApiError } from '../kube/api.ts';
import { CostError } from './language/cost.ts';
import { Failure, type Step } from './step.ts';

/** Changes that arrive by themselves. Each gets an attempt of its own, so none is missed. */
export interface Changes {
  /** Resolves when a change is waiting for its attempt. */
  next(): Promise<unknown>;
  isPending(): boolean;
}

const hurriedWithin = 1000;

/** A cancelled job has ten seconds for all of its clean-up. */
export const patience = (step: Step): number =>
  step.cancel.aborted ? Math.min(step.within, hurriedWithin) : step.within;

type Attempt<T> = (signal: AbortSignal) => Promise<T>;

/** Repeats the attempt until it returns, for at most `within`; it must then keep returning for `holds`. */
export async function eventually<T>(step: Step, attempt: Attempt<T>, changes?: Changes): Promise<T> {
  const result = await poll({ ...pacing(step, changes), within: patience(step), isFatal }, (signal) =>
    attempt(signal).catch((error: unknown) => {
      if (!step.world.signal.aborted) step.lastSeen = error;
      if (!signal.aborted && !isFatal(error)) step.showWait(error);
      throw error;
    }),
  );
  await holdFor(step, attempt, changes);
  return result;
}

/** One attempt, which has `within` to finish. */
export const once = <T>(step: Step, attempt: Attempt<T>): Promise<T> =>
  poll({ signal: step.world.signal, within: step.within, isFatal: () => true }, attempt);

/** Repeats the attempt for `holds`. The first one that throws ends the step. */
export async function holdFor(step: Step, attempt: Attempt<unknown>, changes?: Changes): Promise<void> {
  if (step.holds === 0 || step.cancel.aborted) return;
  const began = performance.now();
  let heldFor = 0;
  const holding = (step.lastSeen = new NotYet(`it held, but not yet for ${formatDuration(step.holds)}`));
  try {
    await poll(
      { ...pacing(step, changes), within: step.holds, isFatal: (error) => error !== holding },
      async (signal) => {
        do await attempt(signal);
        while (changes?.isPending());
        heldFor = performance.now() - began;
        throw holding;
      },
    );
  } catch (error) {
    if (error instanceof DeadlineError) return;
    const held = `held for ${formatDuration(heldFor)} of ${formatDuration(step.holds)}, then`;
    throw new (error instanceof NotYet ? Failure : Error)(`${held}: ${messageOf(error)}`);
  }
}

const pacing = ({ world }: Step, changes?: Changes) => ({
  signal: world.signal,
  every: 100,
  changed: changes && (() => changes.next()),
});

/** Throws the problem that a judge found, if it found one. */
export function insist(problem: string | undefined, subject: string): void {
  if (problem !== undefined) throw new NotYet(`${subject}: ${problem}`);
}

/** It ends the step whatever the other pods said, or each attempt would run away again. */
const isRunaway = (error: unknown): boolean => error instanceof CostError;

const isFatal = (error: unknown): boolean =>
  error instanceof Failure ||
  isRunaway(error) ||
  (error instanceof ApiError &&
    /unable to parse requirement|invalid selector|^BadRequest: found '/.test(error.message));

/** One pod that does not hold settles it, even if another did not answer. */
export async function onEvery<T>(asked: Promise<T>[]): Promise<T[]> {
  const errors = (await Promise.allSettled(asked)).flatMap((each) =>
    each.status === 'rejected' ? [each.reason as unknown] : [],
  );
  if (errors.length > 0) throw errors.find(isRunaway) ?? errors.find((error) => error instanceof NotYet) ?? errors[0];
  return Promise.all(asked);
}

/** A pod that did not answer might have been the one that holds. */
export const onAny = <T>(asked: Promise<T>[]): Promise<T> =>
  Promise.any(asked).catch((failure: unknown) => {
    const errors = (failure as AggregateError).errors as unknown[];
    const doubt = errors.find(isRunaway) ?? errors.find((error) => !(error instanceof NotYet));
    if (doubt !== undefined || errors.length === 1) throw (doubt ?? errors[0]) as Error;
    throw new NotYet(`none of ${errors.length} pods holds: ${messageOf(errors[0])}`);
  });
