import type { Problem } from '../analysers/problem.ts';
import { isIn } from '../base/subject.ts';
import { ownerReferenceOf } from '../history/lineage.ts';
import { allObjects } from '../history/objects.ts';
import { resourceOf } from '../history/requests/requests.ts';
import { isCustomKind } from '../kube/discovery.ts';
import { perRecording, type Recording } from '../recording/recording.ts';
import type { Test } from '../suites/test.ts';
import { linksToObjects, type Failure } from './failure.ts';
import { lastWriteOf, requestsOfTheJob } from './job-requests.ts';
import { lastWriter } from './last-writer.ts';
import { certainWait, describeLook, endedWithChange, looksAmong, refsUnder, wasGivenUp, type Look } from './looks.ts';
import { sceneOf, linksToControllers } from './scene.ts';
import { lateChange } from './timing.ts';
import { isNamedIn, pathsIn } from './values.ts';

const shortestWait = 4000;

/** What the job did so long before a wait may be what it was waiting for the answer to. */
const leadUp = 30_000;

const looksOf = perRecording((recording) => looksAmong(requestsOfTheJob(recording)));

export const unansweredLooks = (recording: Recording): Look[] =>
  looksOf(recording).filter((look) => look.until - look.since >= shortestWait && wasGivenUp(recording, look));

/**
 * A test that checks that nothing changes looks like one that waits in vain, but rarely for long. So a short wait counts only
 * as the last. `isUsual` tells them apart for certain, where there is a green run.
 */
export const givenUpWaits = (
  recording: Recording,
  passed: Test[],
  namespaces: string[],
  isUsual?: (look: Look) => boolean,
): Failure[] =>
  unansweredLooks(recording)
    .filter((look) => refsUnder(recording, look).some(({ subject }) => isIn(namespaces, subject)))
    .filter((look) => !isUsual?.(look) && !passed.some(({ start, end }) => start <= look.until && look.until <= end))
    .filter((look, index, all) => index === all.length - 1 || look.until - look.since >= certainWait)
    .slice(-20)
    .map((look) => {
      const objects = refsUnder(recording, look);
      const scene = sceneOf(recording, { since: look.since - leadUp, until: look.until }, look, objects);
      const links = [
        ...linksToObjects(recording, objects, false),
        ...linksToControllers(scene),
        ...lateChange(recording, scene, 'the job'),
        ...(isUsual ? [lastWriter(recording, scene, '')] : []),
      ];
      return {
        name: describeLook(recording, look),
        sort: 'wait',
        since: look.since,
        until: look.until,
        objects,
        links,
        scene,
      };
    });

const looksByObject = perRecording((recording) =>
  Map.groupBy(
    looksOf(recording).flatMap((look) =>
      look.request.name ? refsUnder(recording, look).map(({ uid }) => ({ uid, look })) : [],
    ),
    ({ uid }) => uid,
  ),
);

/** When the job last made something. What has an owner was made by a controller. */
export const lastCreation = perRecording(
  (recording) => allObjects(recording).findLast(({ first }) => !ownerReferenceOf(first.state))?.since ?? 0,
);

/** It is what a negative test was waiting for. */
export function wasAwaited(recording: Recording, uid: string, since: number): boolean {
  const looks = (looksByObject(recording).get(uid) ?? []).flatMap(({ look }) => (look.until >= since ? look : []));
  const [first, last] = [looks.at(0), looks.at(-1)];
  if (!first || !last) return false;
  const endedWithIt = first.count > 1 && first.since < since + 1000 && endedWithChange(recording, first);
  // A custom resource tells of its problem in its status. The job has read that, has not waited for better, and went on.
  const wasAccepted =
    isCustomKind(resourceOf(last.request)) &&
    looks.every((look) => look.until - Math.max(since, look.since) < shortestWait) &&
    (lastWriteOf(recording)?.at ?? 0) > last.until;
  return endedWithIt || wasAccepted;
}

/** A test may have asked for a custom resource's condition, and have failed over something else in that object. */
export function mayBeProvoked(recording: Recording, problem: Problem, { sort, test }: Failure): boolean {
  if (sort === 'step' || !problem.reason.startsWith('resource-not-ready')) return false;
  // A message that names fields has all of the object in it.
  const said = `${test?.name} ${pathsIn(test?.message ?? '').length > 0 ? '' : test?.message}`;
  const reason = problem.conditionReason ?? '';
  // Any failed test's message may hold these words.
  const isTelling = !/^(Error|Fail(ed|ure)|Timeout|TimedOut|Pending|Unknown|NotReady|Progressing)$/.test(reason);
  const wasSeen = problem.reason === 'resource-not-ready' && wasAwaited(recording, problem.object.uid, problem.since);
  return wasSeen || (test !== undefined && isTelling && isNamedIn(said, reason));
}
