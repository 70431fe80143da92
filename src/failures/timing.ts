import { isDeepStrictEqual } from 'node:util';
import type { Link } from '../analysers/problem.ts';
import { formatDuration } from '../base/time.ts';
import { writersOf } from '../history/controllers.ts';
import { deletionOf } from '../history/lineage.ts';
import type { Ref } from '../history/objects.ts';
import { resourceOf, watchLead } from '../history/requests/requests.ts';
import type { KubeObject } from '../kube/objects.ts';
import { readinessOf } from '../readiness/readiness.ts';
import { stateAt } from '../recording/lives.ts';
import type { Recording } from '../recording/recording.ts';
import type { Sent } from '../recording/sources/audit-event.ts';
import type { Test } from '../suites/test.ts';
import { describeWrites, isChange, isDeletion, jobRequestsIn } from './job-requests.ts';
import { changesUnder, isOfEvents, looksAmong, objectsUnder, pauseOf } from './looks.ts';
import type { Scene } from './scene.ts';
import { describeChange, mayBeAboutStatus, mayBeExpected, pathsIn, valueAt } from './values.ts';

/** A change that comes later than this has a cause of its own. */
const soon = 60_000;

/** The object changed, or went, soon after the test stopped looking, and not because of what the job did next. */
export function lateChange(recording: Recording, scene: Scene, who: 'the test' | 'the job', said = ''): Link[] {
  // So Gomega's Consistently says. It wanted no change.
  if (/^Failed after \d/m.test(said)) return [];
  // Some Event always comes.
  if (isOfEvents(scene.look)) return [];
  const { look, until, writes, object } = scene;
  const isOfOperator = !object || writersOf(recording, object).length > 0;
  // Only an operator carries a change from one namespace to another. What is new there may be what a pod waited for.
  const isNear = ({ namespace }: Sent) =>
    isOfOperator || !namespace || namespace === (look.request.namespace ?? namespace);
  const later = jobRequestsIn(recording, { since: until + 1, until: until + soon }).filter(
    (each) => isChange(each) && (isNear(each) || each.code === 201),
  );
  const [next = until + soon, nextButDeletions = until + soon] = [
    later[0],
    later.find((each) => !isDeletion(each)),
  ].map((write) => write && write.at - watchLead);
  const paths = pathsIn(said);
  const isRestless =
    changesUnder(recording, look).filter((at) => at > Math.max(look.since + 2000, until - 5000) && at <= until).length >
    2;
  const [change] = objectsUnder(recording, { ...look, since: until, until: until + soon })
    .flatMap((object): { ref: Ref; at: number; what: string }[] => {
      const { ref, first, gone, deletedAt = Infinity, sightings } = object;
      // A clean-up makes nothing, and removes no finalizer.
      if (first.at > until)
        return first.at < nextButDeletions && !first.by ? [{ ref, at: first.at, what: 'was created' }] : [];
      const wasOnItsWay = Math.min(deletedAt, deletionOf(recording, ref, first.at)) <= until;
      if (gone && gone.at > until && gone.at < (wasOnItsWay ? nextButDeletions : next))
        return [{ ref, at: gone.at, what: 'was gone' }];
      const then = stateAt(object, until);
      const isToThePoint = (state: KubeObject) =>
        paths.length === 0 ||
        paths.some(
          (path) =>
            !isDeepStrictEqual(valueAt(then, path), valueAt(state, path)) && mayBeExpected(said, valueAt(state, path)),
        );
      const versions = sightings.filter(({ at, state }) => at > until && at < next && isToThePoint(state));
      const ready =
        then && mayBeAboutStatus(said) && readinessOf(then).is === 'not-yet'
          ? versions.find(({ state }) => readinessOf(state).is === 'ready')
          : undefined;
      if (ready) return [{ ref, at: ready.at, what: 'became ready only' }];
      const [version] = isRestless ? [] : versions;
      return then && version
        ? [{ ref, at: version.at, what: `was changed (${describeChange(then, version.state)})` }]
        : [];
    })
    .sort((a, b) => a.at - b.at);
  if (!change) return [];
  const last = writes.findLast(isNear);
  const isHasty = look.count <= 1 && look.request.verb !== 'watch';
  const lateness = `${change.what} ${formatDuration(change.at - until)} after ${who} stopped looking`;
  const verdict = isHasty
    ? `${who} looked too early`
    : `${who} gave up too early: its timeout of about ${formatDuration(until - look.since)} is too short`;
  // Only a message that names the field shows that this change would have satisfied it.
  const so = paths.length > 0 ? 'So' : 'If that is what it was waiting for,';
  const message = `${lateness}${last ? `, and ${formatDuration(change.at - last.at)} after ${who} ${describeWrites(recording, [last], change.ref)}` : ''}. ${so} ${verdict}`;
  const remedy = isHasty ? 'wait for it, as with Eventually.' : 'wait longer, or find out why it is this slow.';
  return [
    { type: 'timing', implies: { object: change.ref, reason: 'looked-too-early', message, remedy, evidence: [] } },
  ];
}

/** A test cleans up as it ends. It was another if this one was waiting for the object, or if the object was that one's. */
export function removalByAnother(recording: Recording, { look, ref, since, until }: Scene, others: Test[]): Link[] {
  const { namespace, name, code } = look.request;
  const isAboutIt = (each: Scene['writes'][number]) =>
    (each.resource === 'namespaces' && each.name === namespace) ||
    (resourceOf(each) === resourceOf(look.request) && each.namespace === namespace && (each.name ?? name) === name);
  const deletion = jobRequestsIn(recording, { since, until }).findLast(
    (each) => isChange(each) && isDeletion(each) && isAboutIt(each),
  );
  if (code !== 404 || !deletion) return [];
  const before = jobRequestsIn(recording, { since: Math.max(since, deletion.at - 3000), until: deletion.at - 1 });
  const wait = looksAmong(before).findLast(({ request }) => request.name === name && isAboutIt(request));
  const isAnswer = (at: number) => wait && at > wait.until - 1.5 * pauseOf(wait) - 100 && at < deletion.at - watchLead;
  const wasWaiting = wait && wait.count > 1 && !changesUnder(recording, wait).some(isAnswer);
  const createdAt = objectsUnder(recording, { ...look, since: deletion.at - watchLead })[0]?.since ?? Infinity;
  const [other] = others
    .filter(({ start, end }) => start <= deletion.at && deletion.at <= end)
    .filter((each) => !namespace || (each.namespace ?? namespace) === namespace)
    // A namespace takes its time to go.
    .filter(
      (each) => each.end - deletion.at < 2000 || (wasWaiting && (each.namespace ?? deletion.resource === 'namespaces')),
    )
    .filter(({ start }) => wasWaiting || (start <= createdAt && createdAt < since))
    .sort((a, b) => a.end - b.end);
  if (!other) return [];
  const message = `was gone when the test needed it: another test ${describeWrites(recording, [deletion], ref)} ${formatDuration(until - deletion.at)} before this one failed, probably "${other.name}"`;
  const remedy = 'give each test its own names, or do not run these tests in parallel.';
  return [{ type: 'timing', implies: { object: ref, reason: 'test-clash', message, remedy, evidence: [] } }];
}
