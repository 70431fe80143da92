import type { Lineage } from '../subjects/lineage.ts';
import type { Trouble } from '../subjects/trouble.ts';

/** A trouble that counts, with an end. */
export interface Settled extends Trouble {
  /** `open`: still so at the end. `deleted`: so until its object was deleted. `over`: it ended by itself. */
  ending: 'open' | 'deleted' | 'over';
}

// A deletion and what it ends are seen by different watches.
const slack = 2000;

/** Ends the trouble where its object, an owner or its namespace began to be deleted. Undefined if it is no trouble. */
export function settle(trouble: Trouble, lineage: Lineage, endedAt: number): Settled | undefined {
  const { subject, since, until } = trouble;
  if (lineage.isExpected(subject, since)) return undefined;
  const ancestry = lineage.ancestry(subject, since);
  const releases = ancestry.flatMap((thing) => lineage.at(lineage.releaseOf(thing) ?? '', since) ?? []);
  // A hook of the deletion runs after that has begun.
  const owners = ancestry.some(({ hook }) => hook?.includes('delete')) ? ancestry : [...ancestry, ...releases];
  const deletions = owners.flatMap(({ deletedAt, until }) => (until < since - 60_000 ? [] : (deletedAt ?? [])));
  const deletedAt = trouble.isOfDeletion ? Infinity : Math.min(...deletions);
  if (since > deletedAt) return undefined;
  const end = Math.max(since, Math.min(deletedAt, endedAt));
  if (until < end - (deletedAt <= endedAt ? slack : 0)) return { ...trouble, ending: 'over' };
  return { ...trouble, until: end, ending: deletedAt <= endedAt ? 'deleted' : 'open' };
}

// Most pods start, most volumes are bound and most finalizers are removed in less.
export const patience = 10_000;

export const isYoung = ({ isTransitional, since, until }: Settled): boolean =>
  Boolean(isTransitional) && until - since < patience;

// A test that breaks something on purpose sees it at once and cleans up. One that fails has waited in vain.
export const waitedInVain = 30_000;

/** A test that is done deletes what is still on its way. */
const wasNotWaitedFor = ({ isTransitional, ending, since, until }: Settled): boolean =>
  Boolean(isTransitional) && ending === 'deleted' && until - since < waitedInVain;

/** Whether it is a fault in its own right, and has not gone away. */
export const isLive = (trouble: Settled): boolean =>
  trouble.failedAt !== undefined ||
  (trouble.ending !== 'over' && trouble.weight !== 'doubtful' && !isYoung(trouble) && !wasNotWaitedFor(trouble));
