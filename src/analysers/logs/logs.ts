import { times } from '../../base/text.ts';
import { isRoutine, logEvidence, quoted, runLogs } from '../../history/logs/logs.ts';
import type { LoggedError } from '../../history/logs/run-log.ts';
import { isClusterOwn, seenPods, type SeenPod } from '../../history/pods.ts';
import { overdueAt } from '../../history/spans.ts';
import { containersOf } from '../../kube/pod-health.ts';
import type { Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import type { Problem } from '../problem.ts';

/** Errors that a running program logs. The last words of one that ended are part of its crash. */
export const logs: Analyser = { name: "the containers' logs", problems: loggedErrors, unread: unreadRuns };

// A server logs these for a client that it turns away, such as a health check that gives no user.
const isAboutClient =
  /^(role|database) "[^"]*" does not exist|^(password authentication failed|Access denied) for user|TLS handshake error from/;

/** How the container last ended before its pod was deleted. */
function exitOf({ intact }: SeenPod, container: string) {
  const pod = intact.at(-1)?.state;
  return pod && containersOf(pod).find(({ name }) => name === container)?.exit;
}

function loggedErrors(recording: Recording): Problem[] {
  return runLogs(recording).flatMap(({ uid, container, errors, warnings = [], lastWords, tail }) => {
    const pod = seenPods(recording).get(uid);
    if (!pod || isClusterOwn(recording, pod) || pod.last.state.status?.phase === 'Succeeded') return [];
    const hasEnded = Boolean(exitOf(pod, container));
    const warned = new Set(warnings.map(({ text }) => text));
    return [...errors.filter(({ text }) => !warned.has(text)), ...warnings].flatMap((error): Problem | [] => {
      const { text, count, firstAt, at, lastGap, isDeclared, names } = error;
      const recurs = count >= 3 && at - firstAt >= 8000;
      const isBurst = !recurs && count >= 10 && !hasEnded;
      if (!recurs && (!(isDeclared || isBurst) || isRoutine(error) || (text === lastWords?.text && hasEnded)))
        return [];
      // A program that has said nothing since may have given up.
      const isLast = !hasEnded && text === tail.at(-1)?.text && !isAboutClient.test(text);
      const what = warned.has(text) ? 'a warning' : 'an error';
      return {
        object: pod.workload,
        reason: `repeated-error${sortOf(error, recurs, isBurst, warned.has(text))}`,
        message: recurs
          ? `keeps logging ${what} (${times(count)}): ${quoted(text)}`
          : `logged ${what} ${times(count)}${isLast ? ', and nothing since' : ''}: ${quoted(text)}`,
        since: firstAt,
        until: recurs ? Math.min(overdueAt(at, lastGap), pod.until) : isLast ? pod.until : at,
        lastAt: at,
        evidence: [logEvidence(error)],
        clues: [{ text, hosts: error.hosts, names }],
      };
    });
  });
}

function sortOf(error: LoggedError, recurs: boolean, isBurst: boolean, isWarning: boolean) {
  const { text, count, firstAt, at, isDeclared, names } = error;
  const isSerious = recurs && !isWarning && !isRoutine(error) && !isAboutClient.test(text);
  const isPanic = /\bpanic/i.test(text);
  // What it says about one object is no reason for another's problem, but no test asks for a panic.
  if (isSerious && isDeclared) return names && !isPanic ? ':about-others' : '';
  // Words alone are weaker than a level, so they have to outlast any start.
  if (isSerious && count >= 5 && at - firstAt >= 45_000) return ':unlevelled';
  if (isDeclared && isPanic) return ':panic';
  return isBurst && !isWarning ? ':burst' : ':slight';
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
