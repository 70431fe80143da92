import { linkTypes, type LinkType } from '../analysers/link-types.ts';
import type { Implied, Link, Problem } from '../analysers/problem.ts';
import { traitsOf } from '../analysers/reasons.ts';
import { beforeLastStep, isDeletion } from '../failures/job-requests.ts';
import { watchLag } from '../failures/looks.ts';
import { mayBeProvoked } from '../failures/waits.ts';
import { holdersOf, isExpected } from '../history/lineage.ts';
import type { Ref } from '../history/objects.ts';
import { during, overlap, type Span } from '../history/spans.ts';
import type { Recording } from '../recording/recording.ts';
import { isFailure, isYoung, patience, type Settled } from './settle.ts';

export interface Edge {
  cause: Settled;
  type: LinkType;
}

/** For each problem, those that it is the victim of. Problems that only follow from another's words are among the keys. */
export type Graph = Map<Settled, Edge[]>;

/** `settled` gives each problem as its analyser reported it, and as it counts. */
export function link(
  recording: Recording,
  settled: Map<Problem, Settled>,
  linksOf: (problem: Problem) => Link[],
  isUsual: (problem: Problem) => boolean,
): Graph {
  const problems = [...settled.values()];
  const own = Map.groupBy(problems, ({ object }) => object.uid);
  const held = [...own].flatMap(([uid, all]) => holdersOf(recording, { uid }).map(({ uid }) => ({ uid, all })));
  const owned = Map.groupBy(held, ({ uid }) => uid);
  const followers = new Map<string, Settled[]>();
  const graph: Graph = new Map(problems.map((problem) => [problem, []]));

  function edgesOf(problem: Settled, link: Link): Edge[] {
    const { type } = link;
    if ('implies' in link) {
      if (link.implies.object.uid === problem.object.uid || isExpected(recording, link.implies.object, problem.since))
        return [];
      const cause = follow(link.implies, problem, followers);
      if (!graph.has(cause)) graph.set(cause, []);
      return outlasts(problem, cause) ? [] : [{ cause, type }];
    }
    const causes =
      'to' in link
        ? problemsOf(link, problem).filter((each) => mayExplain(each, problem, type))
        : [settled.get(link.cause)];
    return causes.flatMap((cause) =>
      cause && cause !== problem && isInTime(cause, problem, type) ? { cause, type } : [],
    );
  }

  const problemsOf = ({ to: { uid }, withOwned }: Extract<Link, { to: Ref }>, span: Span): Settled[] => [
    ...during(own.get(uid) ?? [], span, slack),
    ...(withOwned ? (owned.get(uid)?.flatMap(({ all }) => all) ?? []) : []),
  ];

  const doubted = new Map<Settled, { links: Link[]; young: Edge[] }>();
  // The graph grows as it is walked: a webhook that one problem names has a Service in turn.
  for (const problem of graph.keys()) {
    const links = [...(problem.links ?? []), ...linksOf(problem)];
    const edges = links.filter((link) => doubtOf(link) === 0).flatMap((link) => edgesOf(problem, link));
    // That something had only just begun is the last thing to explain a failure by.
    const { young = [], sure = [] } = Object.groupBy(edges, ({ cause }) =>
      isFailure(problem) && isYoung(cause) ? 'young' : 'sure',
    );
    graph.set(problem, sure);
    // A test that has changed something waits for the answer to that, and not for a start that began before.
    const last = problem.failure?.scene?.writes.at(-1);
    const changedAt = last?.code === 200 && !isDeletion(last) ? last.at : 0;
    doubted.set(problem, { links, young: young.filter(({ cause }) => cause.since >= changedAt) });
  }

  // In a cycle, the earliest is no victim of the others. Of two that began together, one that only follows from the other's words says why.
  const isFollower = (problem: Settled) => Number(traitsOf(problem).impact === 'doubtful');
  const inOrder = [...graph.keys()].sort((a, b) => a.since - b.since || isFollower(b) - isFollower(a));
  const acyclic = (problem: Settled, edges: Edge[] = []) =>
    edges.filter(({ cause }) => !leadsTo(graph, cause, problem));
  for (const problem of inOrder) graph.set(problem, acyclic(problem, graph.get(problem)));
  function addGuesses(problems: Settled[]): void {
    for (const doubt of [1, 2, 3])
      for (const problem of problems.filter((each) => !graph.get(each)?.length)) {
        const { links = [], young = [] } = doubted.get(problem) ?? {};
        const edges = links.filter((link) => doubtOf(link) === doubt).flatMap((link) => edgesOf(problem, link));
        const likely = edges.filter(({ cause }) => !isYoung(cause) && !isUsual(cause));
        graph.set(problem, acyclic(problem, doubt === 2 && young.length > 0 ? young : likely));
      }
  }
  addGuesses(inOrder.filter(({ failure }) => !failure));
  // What follows from another problem was not simply asked for.
  for (const [{ failure }, edges] of graph)
    if (failure && edges.every(({ cause }) => !graph.get(cause)?.length && mayBeProvoked(recording, cause, failure)))
      edges.length = 0;
  addGuesses(inOrder.filter(({ failure }) => failure));
  return graph;
}

const doubtOf = ({ type }: Link): number => (linkTypes[type] as { doubt?: number }).doubt ?? 0;

function leadsTo(graph: Graph, from: Settled, goal: Settled): boolean {
  const reached = new Set([from]);
  for (const each of reached) for (const { cause } of graph.get(each) ?? []) reached.add(cause);
  return reached.has(goal);
}

// A pod is reported a little after what it suffers from, and a refusal's first time a little before.
const slack = 5000;

/** It lasts only while something depends on it. Several that do share one. */
function follow(implied: Implied, needer: Settled, followers: Map<string, Settled[]>): Settled {
  const since = Math.max(implied.since ?? needer.since, Math.min(needer.since, implied.until ?? Infinity));
  const until = Math.max(since, Math.min(implied.until ?? Infinity, needer.until));
  const ending = until < needer.until ? 'over' : needer.ending;
  const key = `${implied.object.uid} ${implied.reason}`;
  // What it was wrong for at first need not be what it is wrong for now.
  const known = followers
    .get(key)
    ?.find((each) => overlap(each, { since, until }, slack) && (each.ending === 'over') === (ending === 'over'));
  if (known)
    return Object.assign(known, { since: Math.min(known.since, since) }, until > known.until && { until, ending });
  const follower: Settled = { ...implied, since, until, ending };
  followers.set(key, [...(followers.get(key) ?? []), follower]);
  return follower;
}

function mayExplain(cause: Settled, problem: Settled, type: LinkType): boolean {
  const { impact, explains, isOwnState } = traitsOf(cause);
  if (cause.failure) return false;
  if (explains?.includes(type)) return true;
  if (type === 'applied') return impact !== 'doubtful';
  // An operator's pods may have its custom resource for their workload. Its own states only follow each other.
  const isOfPods = type === 'owns' && !isOwnState;
  const isOther = cause.object.uid !== problem.object.uid || (isOfPods && cause.reason !== problem.reason);
  return impact === 'blocks' && type !== 'suspects' && type !== 'hinders' && isOther;
}

const aftermath = 15_000;

function outlasts(problem: Settled, cause: Settled): boolean {
  const { since, until, lastAt } = problem;
  // What gives up has looked until then, so what had resolved itself by then is not why.
  const looked = cause.ending === 'deleted' ? problem.failure?.scene?.look.since : undefined;
  if (isFailure(problem)) return until - cause.until > 1000 || cause.until < (looked ?? 0);
  if (lastAt !== undefined) return lastAt - cause.until > aftermath;
  // A pause that doubles is about as long as all those before it. A controller's may be as long from the start.
  const { backOff = 0, isOwnState } = traitsOf(problem);
  const pause = since > cause.until ? 0 : Math.min(1000 * backOff, isOwnState ? Infinity : cause.until - since);
  return until - cause.until > aftermath + pause;
}

function isInTime(cause: Settled, problem: Settled, type: LinkType): boolean {
  if (!overlap(cause, problem, slack)) return false;
  if (isFailure(problem)) {
    if (type === 'request') return cause.until >= problem.until - slack;
    // A controller that crashed once, or was refused once, may not try again.
    if (type === 'meanwhile') {
      // A wait begins after the writes that it wants answered.
      const { writes = [] } = problem.failure?.scene ?? {};
      const since = Math.min(problem.since, writes[beforeLastStep(writes)]?.at ?? Infinity);
      return cause.since >= since && cause.since <= problem.until;
    }
    // The wait for that has succeeded, and the next assertion has failed.
    if (problem.failure?.scene?.sawChange && cause.ending === 'over' && cause.until <= problem.until + watchLag)
      return false;
    // The clean-up after a failure begins at once.
    const hadBegun = cause.since < problem.until + (traitsOf(cause).isOfDeletion ? 0 : 1000);
    // A passing test may stop looking at what is still on its way.
    const isDoubtful =
      problem.failure?.sort === 'wait' && (cause.ending === 'over' || cause.until - cause.since < patience);
    return hadBegun && cause.until > problem.since && !isDoubtful && !outlasts(problem, cause);
  }
  if (outlasts(problem, cause)) return false;
  // An error that a controller logs on finding its object gone does not follow from what was wrong with that.
  if (traitsOf(problem).impact === 'doubtful' && cause.ending === 'deleted' && problem.since > cause.until)
    return false;
  // A start that went well is not why something stayed wrong, though a crash takes its time to show that it is over.
  const wentWell = traitsOf(cause).isTransitional && cause.ending === 'over';
  if (wentWell && problem.ending !== 'over' && !traitsOf(problem).isNews) return false;
  if (isYoung(cause) && type === 'about' && problem.since > cause.until) return false;
  // Something brief or late, such as a pod that a test kills, does not explain what was wrong long before it.
  const head = cause.since - problem.since;
  const isBrief = isYoung(cause) || (cause.ending === 'over' && problem.ending !== 'over');
  if (isBrief) return head <= slack || (type === 'owns' && problem.ending === 'over');
  return head <= 60_000 || type === 'owns' || Boolean(problem.links?.some((link) => link.type === 'suspects'));
}
