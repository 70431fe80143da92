import { publishedReason, traitsOf } from '../analysers/reasons.ts';
import type { Lane, Mark, Timeline } from '../base/cause.ts';
import type { Finding } from '../base/finding.ts';
import { oneLine } from '../base/text.ts';
import { ownerOf } from '../history/lineage.ts';
import { allObjects, type Tracked } from '../history/objects.ts';
import { seenControllers, seenPods } from '../history/pods.ts';
import { helmReleasesOf } from '../history/releases.ts';
import { containerState } from '../kube/pod-health.ts';
import { containerStatuses } from '../kube/pods.ts';
import { isCustomKind } from '../recording/entry-texts.ts';
import type { Recording } from '../recording/recording.ts';
import { patience, type Settled } from './settle.ts';

const drawnKinds =
  /^(Pod|Node|Namespace|Service|PersistentVolumeClaim|CustomResourceDefinition|\w+WebhookConfiguration)$/;

/** A lane for each object that can have a problem, with its problems as bars. */
export function timelineOf(recording: Recording, problems: Settled[], findings: Finding[]): Timeline {
  const { startedAt, endedAt } = recording;
  const lanes = new Map<string, Lane>();
  const laneOf = (subject: string, since: number): Lane => {
    const lane = lanes.get(subject) ?? { subject, since: Math.max(since, startedAt), bars: [], marks: [] };
    lanes.set(subject, lane);
    return lane;
  };
  const drawn = allObjects(recording).filter(({ kind, resource }) => drawnKinds.test(kind) || isCustomKind(resource));
  for (const object of [...seenControllers(recording), ...drawn, ...helmReleasesOf(recording)]) {
    const { ref, since, until, deletedAt } = object;
    const owner = (seenPods(recording).get(ref.uid)?.controller ?? ownerOf(recording, object))?.ref.subject;
    const lane = Object.assign(laneOf(ref.subject, since), { owner, until: until === Infinity ? undefined : until });
    lane.marks.push(
      ...exitsOf(object),
      ...(deletedAt === undefined ? [] : [{ at: deletedAt, kind: 'deletion' as const, text: 'deleted' }]),
    );
  }
  for (const problem of problems.filter(isWorthDrawing)) {
    const [since, until] = [Math.max(problem.since, startedAt), Math.max(problem.until, startedAt)];
    const evidence = problem.evidence.map((each) => ({ ...each, text: oneLine(each.text, 1000) }));
    const lane = laneOf(problem.object.subject, since);
    lane.bars.push({
      since,
      until,
      reason: publishedReason(problem),
      message: oneLine(`it ${problem.message}`, 1000),
      evidence,
    });
    if (evidence[0] && /^(forbidden|request-)/.test(problem.reason))
      lane.marks.push({ at: since, kind: 'refusal', text: evidence[0].text });
  }
  return { startedAt, endedAt, lanes: [...testLanes(findings), ...lanes.values()] };
}

function exitsOf({ kind, sightings }: Tracked): Mark[] {
  const marks = new Map<string, Mark>();
  for (const { at, by, state } of kind === 'Pod' ? sightings : [])
    for (const { name, exit } of state.metadata.deletionTimestamp ? [] : containerStatuses(state).map(containerState))
      if (exit?.code && !marks.has(`${name} ${exit.at}`))
        marks.set(`${name} ${exit.at}`, {
          at: (by && exit.at) || at,
          kind: 'restart',
          text: `${name} exited with ${exit.code}`,
        });
  return [...marks.values()];
}

/** Every pod is not ready for a moment. */
function isWorthDrawing(problem: Settled): boolean {
  const { impact, isTransitional, isNews } = traitsOf(problem);
  if (problem.failure) return false;
  if (problem.ending === 'open' || isNews) return true;
  return (
    !problem.reason.endsWith(':at-start') &&
    !((isTransitional ?? impact === 'doubtful') && problem.until - problem.since < patience)
  );
}

function testLanes(findings: Finding[]): Lane[] {
  const marks = findings.flatMap(({ subject, outcome, test }) =>
    test
      ? [
          { at: test.since, text: `${subject}: began` },
          { at: test.until, text: `${subject}: ${outcome}` },
        ]
      : [],
  );
  const [first] = marks;
  return first
    ? [{ subject: 'checks/tests', since: first.at, bars: [], marks: marks.map((mark) => ({ ...mark, kind: 'test' })) }]
    : [];
}
