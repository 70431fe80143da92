import type { Lineage } from '../subjects/lineage.ts';
import { overlap } from '../subjects/trouble.ts';
import { failedTest } from './failed-tests.ts';
import type { Links } from './links.ts';
import { isLive, isYoung, waitedInVain, type Settled } from './settle.ts';

/** A trouble that is nobody's victim. */
export interface Root {
  trouble: Settled;
  /** The nearest first. */
  victims: Settled[];
  isActive: boolean;
  isMinor: boolean;
  /** Other troubles of its object at the same time. */
  beside: Settled[];
}

/** The causes, the likeliest first. */
export function orderedRoots(links: Links, lineage: Lineage): Root[] {
  const victimsOf = new Map<Settled, Settled[]>();
  for (const [victim, causes] of links) {
    for (const cause of causes) victimsOf.set(cause, victimsOf.get(cause)?.concat(victim) ?? [victim]);
  }
  const live = new Set([...links.keys()].filter(isLive));
  const liveBySubject = Map.groupBy(live, ({ subject }) => subject);
  for (const trouble of live) if (wasReplaced(trouble, lineage, liveBySubject)) live.delete(trouble);

  const ranked = [...links].flatMap(([trouble, causes]) => {
    if (causes.length > 0 || trouble.reason === failedTest) return [];
    const chain = new Set([trouble]);
    for (const each of chain) for (const victim of victimsOf.get(each) ?? []) chain.add(victim);
    const harmed = [...chain].filter((each) => live.has(each));
    const root = {
      trouble,
      victims: [...chain].slice(1),
      isActive: harmed.length > 0,
      isMinor: !harmed.some(isGrave),
      beside: [],
    };
    return root.isActive || isWorthListing(root) ? { root, rank: rankOf(root, harmed) } : [];
  });
  ranked.sort((a, b) => a.rank.map((value, index) => (b.rank[index] ?? 0) - value).find(Boolean) ?? 0);
  return oneForEachObject(ranked.map(({ root }) => root));
}

/** Deleting an object and making it again, as an operator does with a pod that failed, is one way to come good. */
function wasReplaced(
  { subject, ending, failedAt, until }: Settled,
  lineage: Lineage,
  live: Map<string, Settled[]>,
): boolean {
  if (ending !== 'deleted' || failedAt !== undefined) return false;
  const successor = lineage
    .namesakesOf(subject)
    .findLast(({ since, subject: other }) => since >= until - (other === subject ? 0 : 2000));
  return successor !== undefined && !live.get(successor.subject)?.some(({ since }) => since >= successor.since - 1000);
}

/** What came good is no news, nor is what followed from it. A crash, or a refusal that never went through, is. */
function isWorthListing({ trouble, victims }: Root): boolean {
  const isStillSo = (each: Settled) => each.ending === 'open' || (each.ending === 'deleted' && !isYoung(each));
  // A kind that may never get a status says nothing by lacking one.
  if (trouble.reason === 'not-reconciled' && trouble.weight === 'doubtful') return false;
  const lastsAsLong = ({ isNotable, until }: Settled) =>
    Boolean(isNotable) && trouble.weight === 'doubtful' && trouble.since >= until - 1000 && trouble.until >= until;
  return Boolean(trouble.isNotable) || isStillSo(trouble) || victims.some(lastsAsLong);
}

const isGrave = ({ failedAt, weight, ending, since, until }: Settled): boolean =>
  failedAt !== undefined || (weight !== 'harmless' && (ending === 'open' || until - since >= waitedInVain));

/** Compared in order, the greater first. */
function rankOf({ trouble, victims, isActive }: Root, harmed: Settled[]): number[] {
  const chain = [trouble, ...victims];
  const lasted = Math.max(...(isActive ? harmed : chain).map(({ since, until }) => until - since));
  const isBlamed = victims.some(({ failedAt }) => failedAt !== undefined);
  const failedATest = victims.some(({ reason }) => reason === failedTest);
  const blocks = harmed.some(({ weight }) => weight !== 'harmless');
  const others = new Set(victims.map(({ subject }) => subject)).difference(new Set([trouble.subject]));
  return [
    isActive,
    trouble.weight === 'cluster' && harmed.some((each) => each !== trouble),
    failedATest,
    // Of all that a failed step touched, a crash says more than a refusal that its program lives with.
    failedATest && trouble.weight !== 'harmless' && !trouble.isTransitional && !trouble.isUnexplained,
    isBlamed,
    blocks,
    isActive
      ? !(trouble.isUnexplained && (trouble.needsOwned ?? trouble.weight === 'harmless'))
      : chain.some(({ weight }) => weight !== 'doubtful'),
    lasted >= waitedInVain,
    chain.some(({ ending }) => ending === 'open'),
    harmed.some(({ wasNeverReady }) => wasNeverReady),
    others.size,
    // What the server said is surer than what a program made of it.
    trouble.evidence.some(({ source }) => source !== 'log'),
    victims.length > 0,
    lasted,
    trouble.until,
  ].map(Number);
}

/** What else was wrong with an object at the same time is more evidence, and no second cause. */
function oneForEachObject(roots: Root[]): Root[] {
  const bySubject = new Map<string, Root[]>();
  return roots.filter((root) => {
    const earlier = bySubject.get(root.trouble.subject) ?? [];
    const first = earlier.find(
      ({ trouble, isActive }) =>
        overlap(trouble, root.trouble, 5000) || (!isActive && trouble.reason === root.trouble.reason),
    );
    if (!first) return bySubject.set(root.trouble.subject, [...earlier, root]);
    first.beside.push(root.trouble);
    if (root.isActive) first.victims.push(...root.victims.filter((each) => !first.victims.includes(each)));
    return false;
  });
}
