import type { Problem } from '../analysers/problem.ts';
import { traitsOf } from '../analysers/reasons.ts';
import type { Failure } from '../failures/failure.ts';
import { deletionOf, isExpected, objectWith, wasReplaced } from '../history/lineage.ts';
import { skew, waitedInVain } from '../history/spans.ts';
import type { Recording } from '../recording/recording.ts';

/** A problem that counts, with an end. */
export interface Settled extends Problem {
  /** `open`: still going on at the end. `deleted`: until its object was deleted. `over`: it resolved itself. */
  ending: 'open' | 'deleted' | 'over';
  /** It stands for this, and so is linked like any problem, but is never a cause. */
  failure?: Failure;
}

/** Ends the problem where its object, an owner or its namespace began to be deleted. Undefined if it is no problem. */
export function settle(recording: Recording, problem: Problem, endedAt: number): Settled | undefined {
  const { object, since, until } = problem;
  if (isExpected(recording, object, since)) return undefined;
  const deletedAt = traitsOf(problem).isOfDeletion ? Infinity : deletionOf(recording, object, since);
  if (since > deletedAt) return undefined;
  const end = Math.max(since, Math.min(deletedAt, endedAt));
  const isDeleted = deletedAt <= endedAt;
  if (until < end - (isDeleted ? skew : 0)) return { ...problem, ending: 'over' };
  // To delete an object and make it again, as an operator does with a pod that failed, is one way to resolve it.
  const own = objectWith(recording, object.uid);
  const ending = !isDeleted ? 'open' : own && wasReplaced(recording, own) ? 'over' : 'deleted';
  return { ...problem, until: traitsOf(problem).isFailure ? Math.min(until, end) : end, ending };
}

// Most pods start, most volumes are bound and most finalizers are removed in less.
export const patience = 10_000;

/** It is no more than a start. A test that is done deletes what is still on its way. */
export const isYoung = (problem: Settled): boolean =>
  Boolean(traitsOf(problem).isTransitional) &&
  problem.until - problem.since < (problem.ending === 'deleted' ? waitedInVain : patience);

/** Whether it is a fault in its own right, and has not resolved itself. */
export const isLive = (problem: Settled): boolean =>
  problem.ending !== 'over' && traitsOf(problem).impact !== 'doubtful' && !isYoung(problem);

export const isFailure = (problem: Problem): boolean => Boolean(traitsOf(problem).isFailure);
