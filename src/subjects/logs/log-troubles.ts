import { times } from '../../base/text.ts';
import type { Recording } from '../../recording/recording.ts';
import { overdueAt, type Trouble } from '../trouble.ts';
import { isClusterOwn, seenPods } from '../workloads/workload-index.ts';
import { isRoutine, logEvidence, quoted, runLogs } from './log-index.ts';

// A database logs these for a client that it turns away, such as a health check that gives no user.
const isAboutClient =
  /^(role|database) "[^"]*" does not exist|^(password authentication failed|Access denied) for user/;

/** Errors that a running program keeps repeating. The last words of one that ended are part of its crash. */
export function repeatedErrors(recording: Recording): Trouble[] {
  return runLogs(recording).flatMap(({ uid, container, errors, lastWords }) => {
    const pod = seenPods(recording).get(uid);
    if (!pod || isClusterOwn(recording, pod) || pod.last.state.phase === 'Succeeded') return [];
    return errors.flatMap((error): Trouble[] => {
      const { text, count, firstAt, at, lastGap, isDeclared, names } = error;
      const recurs = count >= 3 && at - firstAt >= 8000;
      const isPanic = isDeclared && /\bpanic/i.test(text);
      const endedIt =
        text === lastWords?.text && pod.last.state.containers.some(({ name, exit }) => name === container && exit);
      if (!recurs && (!isDeclared || isRoutine(error) || endedIt)) return [];
      return [
        {
          subject: pod.workload,
          reason: 'repeated-error',
          message: recurs
            ? `keeps logging an error (${times(count)}): ${quoted(text)}`
            : `logged an error ${times(count)}: ${quoted(text)}`,
          since: firstAt,
          until: recurs ? Math.min(overdueAt(at, lastGap), pod.gone?.at ?? Infinity) : at,
          weight: recurs && isDeclared && !isRoutine(error) && !isAboutClient.test(text) ? 'harmless' : 'doubtful',
          isNotable: isPanic,
          lastAt: at,
          evidence: [logEvidence(error)],
          needs: [pod.workload],
          clues: [error],
          // What it says about another object is no reason for this one's trouble.
          explains: (other) =>
            recurs &&
            isDeclared &&
            !names &&
            other.subject !== pod.workload &&
            Boolean(other.isUnexplained && (other.needsOwned ?? other.isOfDeletion)),
        },
      ];
    });
  });
}

/** Only of runs that failed: a program that is well is not missed. */
export function unreadRuns(recording: Recording): string[] {
  const lines = runLogs(recording).flatMap(({ uid, container, unread }) => {
    const pod = seenPods(recording).get(uid);
    const { containers = [] } = pod?.sightings.findLast(({ state }) => !state.deleting)?.state ?? {};
    const failed = containers.some(({ name, exit }) => name === container && exit && exit.code !== 0);
    return pod && unread && failed ? `a log of ${pod.workload} (${container}): ${unread}` : [];
  });
  return [...new Set(lines)];
}
