import type { Analyser } from '../analysers/analyser.ts';
import { analysers as allAnalysers } from '../analysers/analysers.ts';
import type { Problem } from '../analysers/problem.ts';
import { publishedReason, traitsOf } from '../analysers/reasons.ts';
import type { Explanation } from '../base/cause.ts';
import { ranked } from '../base/choice.ts';
import { messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { isIn, partsOf } from '../base/subject.ts';
import type { Baseline } from '../baseline/baseline.ts';
import { Comparison } from '../baseline/comparison.ts';
import { writeOf } from '../baseline/reduce.ts';
import { lastStepOf } from '../failures/last-step.ts';
import type { Look } from '../failures/looks.ts';
import type { Failure } from '../failures/failure.ts';
import { asFailure, lostWrites, refusedWrites } from '../failures/own-request.ts';
import { failedSteps } from '../failures/steps.ts';
import { failedTests } from '../failures/tests.ts';
import { givenUpWaits } from '../failures/waits.ts';
import { objectWith } from '../history/lineage.ts';
import { hostOf } from '../history/logs/hosts.ts';
import { absent } from '../history/objects.ts';
import { resourceOf } from '../history/requests/requests.ts';
import { isRefusal } from '../history/requests/routine.ts';
import { overlap } from '../history/spans.ts';
import { seenUntil, type Recording } from '../recording/recording.ts';
import type { Test } from '../suites/test.ts';
import { unknownNamespaces, unreadIn, wasAnythingRead, withoutCause } from './coverage.ts';
import { differencesOf } from './differences.ts';
import { link, type Graph } from './links.ts';
import { impacts, orderedRoots, type Root } from './order.ts';
import { isFailure, isYoung, patience, settle, type Settled } from './settle.ts';
import { causeOf } from './wording.ts';

/** The same for the whole job, a `wait` and a step. */
export interface Question {
  /** Only causes that have an object in one of these, or a victim. Default: any. */
  namespaces?: string[];
  /** Only problems at this time or later. */
  since?: number;
  /** Of the job so far. What a failed one was waiting for comes first. */
  findings?: Finding[];
  /** Of the user's own suite, with no credential in their words. */
  tests?: Test[];
  /** The last green run of the same job. */
  baseline?: Baseline;
}

export interface Answer {
  explanation: Explanation;
  /** What the report is drawn from. */
  basis: { graph: Graph; findings: Finding[]; comparison?: Comparison };
  wasAnythingRead: boolean;
  /** A recording that went on until then might give a failed test another answer. */
  undecidedUntil: number;
}

/** The parts that a test may replace. */
export interface Method {
  analysers?: Analyser[];
  keys?: ((root: Root) => number)[];
}

/** Problems in; linked and ordered causes out. */
export function explain(recording: Recording, question: Question = {}, method: Method = {}): Answer {
  const { analysers = allAnalysers, keys } = method;
  const { namespaces = [], since = 0, findings = [], tests = [], baseline } = question;
  const broken = new Set<string>();
  // A part that breaks, as on a damaged entry, does not hide the others.
  function guarded<T>(name: string, judge: () => T[] | undefined): T[] {
    try {
      return judge() ?? [];
    } catch (error) {
      broken.add(`${name}: could not be judged: ${messageOf(error)}`);
      return [];
    }
  }
  const fromEach = <T>(judge: (analyser: Analyser) => T[] | undefined) =>
    analysers.flatMap((each) => guarded(each.name, () => judge(each)));
  const isAskedFor = ({ objects, until }: Failure) =>
    until >= since && (objects.length === 0 || objects.some(({ subject }) => isIn(namespaces, subject)));

  const [comparison] = baseline ? guarded('the last green run', () => [new Comparison(recording, baseline)]) : [];
  const isUsualLook =
    comparison && (({ request }: Look) => comparison.hasWait({ ...request, resource: resourceOf(request) }));
  const isUsual = ({ object: { subject }, message, reason }: Problem) =>
    comparison?.isUsual({ subject, reason: publishedReason({ reason }), message: `it ${message}` }) ?? false;

  const passed = tests.filter(({ outcome, timing }) => outcome === 'passed' && timing === 'exact');
  const failed = guarded('the failed tests', () => failedTests(recording, tests));
  const known = [...failedSteps(recording, findings), ...failed].filter(isAskedFor);
  // Only where no failure is known do the job's requests have to show one.
  const guessed = (find: () => Failure[]) =>
    known.length > 0 ? [] : guarded("the job's requests", find).filter(isAskedFor);
  const waits = guessed(() => givenUpWaits(recording, passed, namespaces, isUsualLook));
  const unreported = <T>(find: () => T[]) => (tests.length > 0 ? [] : find());
  const refused = comparison ? guessed(() => unreported(() => newRefusals(recording, comparison))) : [];
  const lostAt = seenUntil(recording);
  const settled = new Map<Problem, Settled>();
  const lost = unreported(() => guarded("the job's requests", () => lostWrites(recording)));
  for (const problem of [...fromEach(({ problems }) => problems?.(recording)), ...lost]) {
    const counted = settle(recording, problem, problem.since < lostAt ? lostAt : recording.endedAt);
    if (counted) settled.set(problem, counted);
  }
  for (const problem of [...known, ...waits, ...refused].map(asProblem)) settled.set(problem, problem);

  const graph = link(recording, settled, (problem) => fromEach(({ links }) => links?.(recording, problem)), isUsual);
  const gaveUp = [...settled.values()].filter(isFailure).map(({ until }) => until);
  const concerns = (problem: Settled) =>
    traitsOf(problem).isShared
      ? (gaveUp.length > 0 ? gaveUp : [lostAt]).some((at) => overlap(problem, { since: at - 30_000, until: at }))
      : isIn(namespaces, problem.object.subject);
  const asked = orderedRoots(recording, graph, isUsual, keys).filter(({ problem, victims }) => {
    const chain = [problem, ...victims.keys()].filter(({ failure }) => !failure);
    return chain.some(({ until }) => until >= since) && chain.some(concerns);
  });
  const { usual = [], roots = [] } = Object.groupBy(asked, ({ isUsual, failures }) =>
    isUsual && failures.length === 0 ? 'usual' : 'roots',
  );
  const isLeftover = ({ problem }: Root) => {
    const createdAt = objectWith(recording, problem.object.uid)?.since ?? problem.since;
    return passed.some(({ scope, start, end }) => scope === 'test' && start <= createdAt && problem.since <= end);
  };
  // A false cause is worse than none.
  const isFailureKnown = known.length > 0 || roots.some(({ failures }) => failures.length > 0);
  const isDoneWith = (root: Root) => root.failures.length === 0 && root.problem.ending !== 'open' && isLeftover(root);
  const answered = new Set<Settled>();
  const isBlamed = (root: Root) =>
    isFailureKnown ? root.failures.length > 0 : root.impact === impacts.blocks && !isLeftover(root);
  const wait = waits.at(-1);
  const [last] = known.length > 0 ? [] : guarded("the job's requests", () => [lastStepOf(recording, namespaces, wait)]);
  const isOfLastStep = ({ problem, victims }: Root) =>
    problem.ending !== 'deleted' &&
    [problem, ...victims.keys()].some(({ object }) => last?.objects.some(({ uid }) => uid === object.uid));
  const shown = roots.filter((root) => !isDoneWith(root));
  const causes = (shown.some(isBlamed) ? shown : ranked(shown, (root) => [isOfLastStep(root)])).map((root) => {
    const compare = () => (comparison && root.isActive ? [differencesOf(recording, comparison, root)] : []);
    const [differences] = guarded('the last green run', compare);
    const cause = causeOf(recording, root, isBlamed(root), differences);
    // The reader has to know that the job was waiting for something else.
    const isBesideWait = cause.isBlamed && !isFailureKnown && wait;
    const waited = isBesideWait
      ? [{ source: 'audit' as const, at: wait.until, text: `the job last ${wait.name}` }]
      : [];
    // A test with two causes is told with the first.
    const unanswered = root.failures.filter((each) => !answered.has(each));
    for (const each of unanswered) answered.add(each);
    const tests = unanswered.sort((a, b) => a.until - b.until).flatMap(({ failure }) => failure?.test ?? []);
    return { ...cause, evidence: [...waited, ...cause.evidence], tests: tests.length > 0 ? tests : undefined };
  });
  const unread = fromEach(({ unread }) => unread?.(recording).slice(0, 10));
  return {
    explanation: {
      causes,
      usual: comparison && usual.map((root) => causeOf(recording, root, false)),
      comparedWith: baseline && { commit: baseline.commit },
      unread: [...unknownNamespaces(recording, namespaces), ...unreadIn(recording), ...unread, ...broken],
      withoutCause: withoutCause(recording, namespaces, causes, last?.sentences ?? []),
    },
    basis: { graph, findings, comparison },
    wasAnythingRead: wasAnythingRead(recording),
    undecidedUntil: Math.max(0, ...roots.map(undecidedUntil)),
  };
}

/** Only a green run shows that no test asks for a refusal. */
const newRefusals = (recording: Recording, comparison: Comparison): Failure[] =>
  refusedWrites(recording)
    .filter((write) => isRefusal(write) && !comparison.hasRefusal(writeOf(write)))
    .map((write) => asFailure(recording, write));

/** What a test saw at one look, or saw only begin, may yet resolve itself. */
function undecidedUntil({ problem, failures }: Root): number {
  const isOpen = ({ failure }: Settled) =>
    failure?.sort === 'test' &&
    (problem.reason === 'not-as-asserted'
      ? failure.until - (failure.scene?.look.since ?? 0) < patience
      : problem.ending === 'open' && isYoung(problem));
  return Math.max(0, ...failures.filter(isOpen).map(({ until }) => until + 6000));
}

function asProblem(failure: Failure): Settled {
  const { name, since, until, objects, scene, links } = failure;
  // One that reads a Service again and again waits for its fields. One that reads it once goes on to call it.
  const isPolled = scene && scene.look.count > 2 && scene.look.request.subresource !== 'proxy';
  const parts = (isPolled ? [] : objects).map(({ subject }) => partsOf(subject));
  const clues = [{ text: '', hosts: [...new Set(parts.filter(({ kind }) => kind === 'service').map(hostOf))] }];
  const about = { object: absent(`failure/${name.replaceAll('/', ' ')}`), message: 'failed', evidence: [] };
  return { ...about, since, until, reason: 'failure', ending: 'over', failure, links, clues };
}
