import { ranked } from '../base/choice.ts';
import { partsOf } from '../base/subject.ts';
import { objectWith } from '../history/lineage.ts';
import type { Ref } from '../history/objects.ts';
import type { Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';
import type { Test } from '../suites/test.ts';
import { isChange, isDeletion, isDescribed } from './job-requests.ts';
import { looksAmong, pauseOf, refsUnder, wasGivenUp, type Look } from './looks.ts';
import { expectedError, isNamedIn } from './values.ts';

// Which object a failed test was looking at.

/** `requests` are those of its time: until its failure where that is known, and else with its clean-up. `goesOn` tells the looks of tests beside it, if there are any. */
export function assertedLook(
  recording: Recording,
  test: Test,
  requests: Sent[],
  goesOn?: (look: Look) => boolean,
): Look | undefined {
  const { message = '', failedAt, namespace, scope } = test;
  const isNamed = (look: Look) =>
    refsUnder(recording, look)
      .slice(0, 50)
      .some(({ subject }) => isNamedIn(message, partsOf(subject).name));
  const isAtHome = ({ request }: Look) =>
    [request.namespace ?? request.name].some((each = '') => each === namespace || isNamedIn(message, each));
  // What the suite itself had read before it ran a command has passed.
  const isOfCommand = /\bexit status \d/.test(message);
  const looks = looksAmong(requests).filter(
    (look) =>
      !isOfCommand || look.request.by.program.startsWith('kubectl') || isNamed(look) || wasGivenUp(recording, look),
  );
  // A failure hook reads everything once, and then the clean-up deletes everything and waits for that.
  const writes = requests.filter(isWrite);
  const lastStep = writes.findLast((each) => !isDeletion(each))?.at ?? 0;
  const cleanUp =
    requests.find((each) => each.at > lastStep && (isDeletion(each) || isDescribed(recording, each)))?.at ?? Infinity;
  // The answer to a write is the object, or the refusal that a negative test wants.
  const write = requests.findLast(({ at }) => failedAt !== undefined || at < cleanUp);
  if (write && isChange(write) && !looks.some((look) => look.until >= write.at - 1000 && wasGivenUp(recording, look))) {
    const isRightBefore = failedAt !== undefined && failedAt - write.at < 500 && !isDeletion(write) && !goesOn;
    if (isRightBefore || expectedError(message)) return { since: write.at, until: write.at, count: 1, request: write };
  }
  if (failedAt !== undefined) {
    const recent = looks.filter((look) => failedAt - look.until <= 1.5 * pauseOf(look) + 1500 && !goesOn?.(look));
    const last = ranked(recent, (look) => [isAtHome(look) && isNamed(look), look.until]).at(0);
    // What is polled may take several reads.
    const together = recent.filter((look) => look === last || look.until > (last?.since ?? 0));
    return ranked(together, (look) => [isNamed(look), isAtHome(look), wasGivenUp(recording, look), look.until])[0];
  }
  const keysOf = (look: Look) => [
    isNamed(look),
    isAtHome(look),
    wasGivenUp(recording, look),
    look.since < cleanUp,
    Boolean(look.request.name),
    look.until,
  ];
  // After a long silence the test has gone on to something outside the cluster.
  const end = Math.min(cleanUp, test.end);
  const times = [...requests.map(({ at, lastAt = at }) => lastAt).filter((at) => at < end), end].sort((a, b) => a - b);
  const resumedAt = times.findLast((at, index) => at - (times[index - 1] ?? at) > 5000) ?? 0;
  const isCurrent = (look: Look) =>
    test.timing !== 'exact' || look.until + pauseOf(look) >= resumedAt || isNamed(look) || wasGivenUp(recording, look);
  const [best] = ranked(looks.filter(isCurrent), (look) => [
    wasGivenUp(recording, look) && isNamed(look),
    ...keysOf(look),
  ]);
  // A script may fail for any reason, long after its last read.
  return best && (scope === 'test' || wasGivenUp(recording, best) || (isNamed(best) && test.end - best.until < 5000))
    ? best
    : undefined;
}

/** Of the objects of a list, those that the message names come first, and then those that changed last. */
export const assertedObjects = (recording: Recording, { message = '' }: Test, look: Look): Ref[] =>
  ranked(refsUnder(recording, look), ({ uid, subject }) => [
    isNamedIn(message, partsOf(subject).name),
    // Every namespace has these.
    !/\/(configmap\/kube-root-ca\.crt|serviceaccount\/default)$/.test(subject),
    objectWith(recording, uid)?.sightings.findLast(({ at }) => at <= look.until)?.at ?? 0,
  ]);
