import { times } from '../../base/text.ts';
import { isRoutine, logEvidence, quoted, runLogs } from '../../history/logs/logs.ts';
import { isClusterOwn, seenPods, type SeenPod } from '../../history/pods.ts';
import { overdueAt } from '../../history/spans.ts';
import { containerState } from '../../kube/pod-health.ts';
import { containerStatuses } from '../../kube/pods.ts';
import type { Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import type { Problem } from '../problem.ts';

/** Errors that a running program logs. The last words of one that ended are part of its crash. */
export const logs: Analyser = { name: "the containers' logs", problems: loggedErrors, unread: unreadRuns };

// A database logs these for a client that it turns away, such as a health check that gives no user.
const isAboutClient =
  /^(role|database) "[^"]*" does not exist|^(password authentication failed|Access denied) for user/;

/** How the container last ended before its pod was deleted. */
function exitOf({ sightings }: SeenPod, container: string) {
  const pod = sightings.findLast(({ state }) => !state.metadata.deletionTimestamp)?.state;
  return (
    pod &&
    containerStatuses(pod)
      .map(containerState)
      .find(({ name }) => name === container)?.exit
  );
}

function loggedErrors(recording: Recording): Problem[] {
  return runLogs(recording).flatMap(({ uid, container, errors, lastWords }) => {
    const pod = seenPods(recording).get(uid);
    if (!pod || isClusterOwn(recording, pod) || pod.last.state.status?.phase === 'Succeeded') return [];
    return errors.flatMap((error): Problem | [] => {
      const { text, count, firstAt, at, lastGap, isDeclared, names } = error;
      const recurs = count >= 3 && at - firstAt >= 8000;
      if (!recurs && (!isDeclared || isRoutine(error) || (text === lastWords?.text && exitOf(pod, container))))
        return [];
      const isSerious = recurs && isDeclared && !isRoutine(error) && !isAboutClient.test(text);
      const slight = isDeclared && /\bpanic/i.test(text) ? 'repeated-error:panic' : 'repeated-error:slight';
      return {
        object: pod.workload,
        // What it says about one object is no reason for another's problem.
        reason: !isSerious ? slight : names ? 'repeated-error:about-others' : 'repeated-error',
        message: recurs
          ? `keeps logging an error (${times(count)}): ${quoted(text)}`
          : `logged an error ${times(count)}: ${quoted(text)}`,
        since: firstAt,
        until: recurs ? Math.min(overdueAt(at, lastGap), pod.until) : at,
        lastAt: at,
        evidence: [logEvidence(error)],
        clues: [{ text, hosts: error.hosts, names }],
      };
    });
  });
}

/** Of a program that is well, only lines that were passed over are missed. */
function unreadRuns(recording: Recording): string[] {
  const lines = runLogs(recording).flatMap(({ uid, container, unread }) => {
    const pod = seenPods(recording).get(uid);
    const isMissed = pod && unread && (unread.includes('passed over') || exitOf(pod, container)?.code);
    return isMissed ? `a log of ${pod.workload.subject} (${container}): ${unread}` : [];
  });
  return [...new Set(lines)];
}
