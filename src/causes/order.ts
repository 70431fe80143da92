import type { LinkType } from '../analysers/link-types.ts';
import { traitsOf } from '../analysers/reasons.ts';
import { ranked } from '../base/choice.ts';
import { lastCreation, wasAwaited } from '../failures/waits.ts';
import { overlap, skew, waitedInVain } from '../history/spans.ts';
import type { Recording } from '../recording/recording.ts';
import type { Graph } from './links.ts';
import { isFailure, isLive, isYoung, patience, type Settled } from './settle.ts';

/** A problem that is nobody's victim. */
export interface Root {
  problem: Settled;
  /** The nearest first, each with the link through which it is one. */
  victims: Map<Settled, LinkType>;
  /** Itself and its victims, as far as they are failures. */
  failures: Settled[];
  impact: number;
  isActive: boolean;
  /** The last green run had it too. */
  isUsual: boolean;
  /** Other problems of its object at the same time. */
  beside: Settled[];
}

/** The worst that it or a victim does. */
export const impacts = { blocks: 4, passedOver: 3, harmless: 2, over: 1, doubtful: 0, circumstance: -1 };

const endOfTime = Number.MAX_SAFE_INTEGER;

/** Compared in this order, the greater first. Each has a whole job among the fixtures that is misjudged without it. */
export const rankingKeys = {
  // Of known failures the earliest, since later ones may follow from it. Of waits that may have failed, the last.
  tied: ({ failures }: Root) =>
    Math.max(0, ...failures.map(({ failure, until }) => (failure?.sort === 'wait' ? until : endOfTime - until))),
  isNew: ({ isUsual }: Root) => Number(!isUsual),
  impact: ({ impact }: Root) => impact,
  victims: ({ problem, victims }: Root) =>
    new Set([problem, ...victims.keys()].filter((each) => !each.failure).map(({ object }) => object.uid)).size,
  earliest: ({ problem }: Root) => -(problem.shownAt ?? problem.since),
};

/** The causes, the likeliest first. */
export function orderedRoots(
  recording: Recording,
  graph: Graph,
  isUsual: (problem: Settled) => boolean,
  keys = Object.values(rankingKeys),
): Root[] {
  const edges = [...graph].flatMap(([victim, causes]) => causes.map((edge) => ({ ...edge, victim })));
  const victimsOf = Map.groupBy(edges, ({ cause }) => cause);
  const roots = [...graph].flatMap(([problem, causes]) => {
    if (causes.length > 0 || problem.failure) return [];
    const chain = new Set([problem]);
    const victims = new Map<Settled, LinkType>();
    for (const each of chain)
      for (const { victim, type } of victimsOf.get(each) ?? []) {
        if (!chain.has(victim)) victims.set(victim, type);
        chain.add(victim);
      }
    const failures = [...chain].filter(isFailure);
    const impact = Math.max(...[...chain].filter((each) => !each.failure).map((each) => impactOf(recording, each)));
    const isActive = failures.length > 0 || impact > impacts.over;
    const root = { problem, victims, failures, impact, isActive, isUsual: isUsual(problem), beside: [] };
    return root.isActive || isWorthListing(root) ? root : [];
  });
  return oneForEachObject(ranked(roots, (root) => keys.map((key) => key(root))));
}

function impactOf(recording: Recording, problem: Settled): number {
  const { object, since, until, ending } = problem;
  const { impact, isShared, isOwnState } = traitsOf(problem);
  if (isShared && impact === 'doubtful') return impacts.circumstance;
  if (!isLive(problem) || isFailure(problem)) return impact === 'doubtful' ? impacts.doubtful : impacts.over;
  if (impact === 'harmless') return impacts.harmless;
  // As with a negative test: the job waited for just this, or soon deleted it and went on.
  const wasCleanedUp = ending === 'deleted' && until - since < (lastCreation(recording) > until ? waitedInVain : skew);
  // It takes a failure, or some time, to show that such a state matters.
  const isFresh = isOwnState && until - since < patience;
  return wasCleanedUp || isFresh || wasAwaited(recording, object.uid, since) ? impacts.passedOver : impacts.blocks;
}

/** What resolved itself is no news, nor is what followed from it. A crash, or a refusal that never went through, is. */
function isWorthListing({ problem, victims }: Root): boolean {
  const { ending, since, until } = problem;
  if (traitsOf(problem).isNews || problem.wasGivenUp) return true;
  if (ending === 'open' || (ending === 'deleted' && !isYoung(problem))) return true;
  // What follows from a victim's own words, such as a webhook that failed, is that victim's news.
  const tellsOf = (victim: Settled) => traitsOf(victim).isNews && since >= victim.until - skew && until >= victim.until;
  return traitsOf(problem).impact === 'doubtful' && victims.keys().some(tellsOf);
}

/** What else was wrong with an object at the same time is more evidence, and no second cause. */
function oneForEachObject(roots: Root[]): Root[] {
  const byObject = new Map<string, Root[]>();
  return roots.filter((root) => {
    const earlier = byObject.get(root.problem.object.uid) ?? [];
    const first = earlier.find(
      ({ problem, isActive }) =>
        overlap(problem, root.problem, 5000) || (!isActive && problem.reason === root.problem.reason),
    );
    if (!first) return byObject.set(root.problem.object.uid, [...earlier, root]);
    first.beside.push(root.problem);
    if (root.isActive) first.victims = new Map([...first.victims, ...root.victims]);
    first.failures = [...new Set([...first.failures, ...root.failures])];
    return false;
  });
}
