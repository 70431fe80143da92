import { shortSubject } from '../../base/subject.ts';
import { listed, times } from '../../base/text.ts';
import { formatDuration } from '../../base/time.ts';
import { allObjects, type Tracked } from '../../history/objects.ts';
import { isKubernetes, requestsAbout, senderOf } from '../../history/requests/requests.ts';
import { overdueAt, recur, runsOf, skew } from '../../history/spans.ts';
import type { Recording } from '../../recording/recording.ts';
import { isControlPlane, type Sent } from '../../recording/sources/audit-event.ts';
import { problemAbout, type Problem } from '../problem.ts';

/** An object is rewritten without end once it has had so many writes, at least one in 5 s, of which so many changed it. */
const least = { writes: 15, changes: 10, lasting: 10_000 };

const longestPause = 30_000;

export const rewritingProblems = (recording: Recording): Problem[] =>
  allObjects(recording)
    // A node has its heartbeat, and an older controller keeps its lock in an annotation.
    .filter(
      ({ sightings, kind, last }) =>
        sightings.length >= least.changes &&
        kind !== 'Node' &&
        !last.state.metadata.annotations?.['control-plane.alpha.kubernetes.io/leader'],
    )
    .flatMap((object) => {
      // The control plane only follows what others do, and a large rollout is many real changes.
      const writes = requestsAbout(recording, object).filter(
        ({ code, verb, by }) => code < 300 && ['update', 'patch'].includes(verb) && !isControlPlane(by),
      );
      const runs = runsOf(writes, ({ at }, before) => at - (before.lastAt ?? before.at) <= longestPause);
      return runs.flatMap((run) => problemOf(recording, object, run) ?? []);
    });

const essenceOf = (version: object): string =>
  JSON.stringify(version, (key, value: unknown) =>
    /^(resourceVersion|managedFields|lastTransitionTime)$/.test(key) ? undefined : value,
  );

function problemOf(recording: Recording, { ref, sightings }: Tracked, writes: [Sent, ...Sent[]]): Problem | undefined {
  const { count, firstAt, lastAt, lastGap } = writes.slice(1).reduce(recur, recur(undefined, writes[0]));
  const lasted = lastAt - firstAt;
  // An operator often answers each change of a Deployment's status with a patch that changes nothing.
  const changes = sightings.filter(
    ({ at, writer }) => at >= firstAt && at <= lastAt + skew && writer !== 'kube-controller-manager',
  );
  if (count < Math.max(least.writes, lasted / 5000) || lasted < least.lasting || changes.length < least.changes)
    return undefined;
  const names = new Set(writes.map((write) => shortSubject(senderOf(recording, write)?.subject ?? write.by.program)));
  const programs = writes.map(
    (write) => senderOf(recording, write)?.uid ?? (isKubernetes(write.by) ? write.by.user : undefined),
  );
  const isFight = new Set(programs.filter(Boolean)).size > 1;
  // A test that keeps changing an object keeps its controller busy too.
  const isDriven = programs.includes(undefined);
  // That time is of a change of the condition, so a new one alone is no heartbeat.
  const isIdle =
    new Set(changes.slice(-least.changes).map(({ state }) => essenceOf(state))).size === 1 &&
    changes.some(({ state }) => JSON.stringify(state).includes('lastTransitionTime'));
  const isQuick = count >= lasted / 2000;
  if (!isQuick && !isIdle) return undefined;
  const text = `${times(count)} in ${formatDuration(lasted)}, by ${listed([...names])}`;
  // One writer may only be reporting progress.
  const isFault = isFight || (!isDriven && (isIdle || count > lasted / 1000));
  const span = { since: firstAt, until: overdueAt(lastAt, lastGap) };
  return {
    ...problemAbout(ref, span, isFault ? 'endless-rewrites' : 'endless-rewrites:of-one'),
    message: `${writes.every(({ subresource }) => subresource === 'status') ? 'has its status' : 'is'} rewritten without end, ${text}${isFight ? ', which undo each other' : isIdle ? ', though only a lastTransitionTime changes' : ''}`,
    evidence: [{ source: 'audit', at: lastAt, text: `written ${text}` }],
  };
}
