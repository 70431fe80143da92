import type { Recording } from '../recording/recording.ts';
import type { Lineage } from '../subjects/lineage.ts';
import type { Subject } from '../subjects/subject.ts';
import { overlap, type Implied } from '../subjects/trouble.ts';
import { isYoung, type Settled } from './settle.ts';

/** For each trouble, those that it is the victim of. Troubles that only follow from another's words are among the keys. */
export type Links = Map<Settled, Settled[]>;

export function link(recording: Recording, subjects: Subject[], lineage: Lineage, troubles: Settled[]): Links {
  const bySubject = Map.groupBy(troubles, ({ subject }) => subject);
  const needs = new Map(troubles.map((trouble) => [trouble, new Set(trouble.needs)]));
  const implied = new Map<Settled, Set<Settled>>();
  const followers = new Map<string, Settled[]>();

  // The map grows as it is walked: a webhook that one trouble names has a Service in turn.
  for (const [trouble, needed] of needs) {
    const direct = new Set<Settled>();
    implied.set(trouble, direct);
    for (const dependency of subjects.flatMap(({ dependencies }) => dependencies?.(recording, trouble) ?? [])) {
      if (typeof dependency === 'string') needed.add(dependency);
      else if (dependency.subject !== trouble.subject && !lineage.isExpected(dependency.subject, trouble.since)) {
        const follower = follow(dependency, trouble, followers);
        direct.add(follower);
        if (!needs.has(follower)) needs.set(follower, new Set(follower.needs));
      }
    }
  }

  const links: Links = new Map();
  for (const [trouble, needed] of needs) {
    const owned = trouble.needsOwned ? lineage.descendants(trouble.subject) : new Set<string>();
    const suspects = [...needed.union(owned)].flatMap((subject) => bySubject.get(subject) ?? []);
    const causes = suspects.filter(
      (cause) => cause !== trouble && canExplain(cause, trouble, owned.has(cause.subject)),
    );
    links.set(trouble, [...[...(implied.get(trouble) ?? [])].filter((cause) => !outlasts(trouble, cause)), ...causes]);
  }
  return withMakers(withoutCycles(links));
}

/** A missing object or status is the victim of what should have made it, unless that suffers from its lack too. */
function withMakers(links: Links): Links {
  const makers = [...links.keys()].filter((each) => each.mayWithhold && each.ending !== 'over' && !isYoung(each));
  for (const [missing, causes] of makers.length > 0 ? links : []) {
    if (!missing.isLack || causes.length > 0) continue;
    const fitting = makers.filter(
      (maker) =>
        maker.subject !== missing.subject && maker.mayWithhold?.(missing.subject) && canExplainLack(maker, missing),
    );
    links.set(
      missing,
      fitting.filter((maker) => !leadsTo(links, maker, missing)),
    );
  }
  return links;
}

const canExplainLack = (maker: Settled, missing: Settled): boolean =>
  overlap(maker, missing) && !outlasts(missing, maker);

function leadsTo(links: Links, from: Settled, goal: Settled): boolean {
  const reached = new Set([from]);
  for (const each of reached) for (const next of links.get(each) ?? []) reached.add(next);
  return reached.has(goal);
}

/** It lasts only while something depends on it. Several that do share one. */
function follow(implied: Implied, needer: Settled, followers: Map<string, Settled[]>): Settled {
  const since = Math.max(implied.since ?? needer.since, Math.min(needer.since, implied.until ?? Infinity));
  const until = Math.max(since, Math.min(implied.until ?? Infinity, needer.until));
  const ending = until < needer.until ? 'over' : needer.ending;
  const key = `${implied.subject} ${implied.reason}`;
  // What it was wrong for at first need not be what it is wrong for now.
  const known = followers
    .get(key)
    ?.find((each) => overlap(each, { since, until }, 5000) && (each.ending === 'over') === (ending === 'over'));
  if (known) {
    return Object.assign(known, { since: Math.min(known.since, since) }, until > known.until && { until, ending });
  }
  // Its weight comes from its victims.
  const follower: Settled = { explains: () => true, ...implied, since, until, ending, weight: 'doubtful' };
  followers.set(key, [...(followers.get(key) ?? []), follower]);
  return follower;
}

const aftermath = 15_000;

function outlasts({ since, until, lastAt, backOff = aftermath }: Settled, cause: Settled): boolean {
  if (lastAt !== undefined) return lastAt - cause.until > aftermath;
  // A back-off grows only while the cause lasts.
  return until - cause.until > (since > cause.until ? Math.min(backOff, aftermath) : backOff);
}

// A pod is reported a little after what it suffers from, and a refusal's first time a little before.
const slack = 5000;

function canExplain(cause: Settled, trouble: Settled, isOwned: boolean): boolean {
  const blocks = cause.weight === 'blocking' || cause.weight === 'cluster';
  if (!(cause.explains?.(trouble) ?? (blocks && cause.subject !== trouble.subject))) return false;
  if (!overlap(cause, trouble, slack) || outlasts(trouble, cause)) return false;
  // An error that a controller logs on finding its object gone does not follow from what was wrong with that.
  if (trouble.weight === 'doubtful' && cause.ending === 'deleted' && trouble.since > cause.until) return false;
  // The clean-up after a failure begins at once.
  if (cause.isOfDeletion && cause.since >= (trouble.failedAt ?? Infinity)) return false;
  // What came good a while before somebody gave up is not what they were waiting for.
  if (trouble.failedAt !== undefined) return cause.until >= trouble.failedAt - slack;
  // Something brief or late, such as a pod that a test kills, does not explain what was wrong long before it.
  const head = cause.since - trouble.since;
  if (isYoung(cause) || (cause.ending === 'over' && trouble.ending !== 'over'))
    return head <= slack || (isOwned && trouble.ending === 'over');
  return head <= 60_000 || isOwned || Boolean(trouble.isUnexplained);
}

/** In a cycle, the earliest is no victim of the others. */
function withoutCycles(links: Links): Links {
  // Of two that began together, one that only follows from the other's words says why.
  const isFollower = ({ weight }: Settled) => Number(weight === 'doubtful');
  for (const trouble of [...links.keys()].sort((a, b) => a.since - b.since || isFollower(b) - isFollower(a))) {
    links.set(trouble, links.get(trouble)?.filter((cause) => !leadsTo(links, cause, trouble)) ?? []);
  }
  return links;
}
