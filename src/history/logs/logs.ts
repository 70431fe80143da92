import type { Evidence } from '../../base/finding.ts';
import { abridged } from '../../base/text.ts';
import { isQuotingController } from '../../kube/flux-phrases.ts';
import { containersOf } from '../../kube/pod-health.ts';
import { livesOf } from '../../recording/lives.ts';
import { addedTo, indexed, perRecording, type Recording } from '../../recording/recording.ts';
import type { LogPiece } from '../../recording/sources/logs/runs.ts';
import { seenPods, type SeenPod } from '../pods.ts';
import { digestOf } from './digest.ts';
import type { LoggedError, LogLine, RunLog } from './run-log.ts';

/** All that one run of one container has logged. */
export const wholeLogs = perRecording((recording): LogPiece[] => {
  const { readDirectlyAt = Infinity } = recording;
  const logs = new Map<string, LogPiece>();
  for (const { at, key, data } of addedTo<LogPiece>(recording, { name: 'logs' })) {
    const { lines = [], times = [] } = logs.get(key) ?? {};
    // A read of the cluster itself, after the recorder has died, brings the same lines again.
    const readUntil = times.at(-1) ?? -Infinity;
    const isAgain = at >= readDirectlyAt || (data.times[0] ?? Infinity) < readUntil - 1000;
    for (const [index, time] of data.times.entries()) {
      if (isAgain && time <= readUntil) continue;
      lines.push(data.lines[index] ?? '');
      times.push(time);
    }
    logs.set(key, { ...data, lines, times });
  }
  return [...logs.values()];
});

export const runLogs = perRecording((recording): RunLog[] => [
  ...wholeLogs(recording).map(({ lines, times, ...run }) => {
    const pod = seenPods(recording).get(run.uid);
    const reading = { endedAt: pod && endOf(pod, run), quotesValues: isQuotingController(pod?.name ?? '') };
    const timed = lines.entries().map(([index, line]): [number, string] => [times[index] ?? 0, line]);
    return { ...run, ...digestOf(timed, reading) };
  }),
  // A journal of format 2 has nothing but these.
  ...livesOf<RunLog>(recording, { name: 'log-digests' }).map(({ last }) => last.state),
]);

function endOf({ sightings }: SeenPod, { container, run }: Pick<LogPiece, 'container' | 'run'>): number | undefined {
  for (const { state } of sightings.toReversed()) {
    const { restarts = NaN, runningSince, exit } = containersOf(state).find(({ name }) => name === container) ?? {};
    if (exit?.at && restarts - (runningSince ? 1 : 0) === run) return exit.at;
  }
  return undefined;
}

const byPod = indexed(runLogs, ({ uid }) => [uid]);

/** Of one container or of all, the latest run last. */
export const logsOf = (recording: Recording, podUid: string, container?: string): RunLog[] =>
  byPod(recording, podUid)
    .filter((log) => (container ?? log.container) === log.container)
    .sort((a, b) => a.run - b.run);

/** Optimistic locking at work, and a probe or a scanner that hangs up. */
export const isRoutine = ({ text }: LogLine): boolean =>
  /the object has been modified|TLS handshake error from \S+ (EOF|.*connection reset)/.test(text);

/** The error that a program that still runs is most concerned with: one that it repeats, and says lately. */
export function standingError(logs: RunLog[], until: number): LoggedError | undefined {
  const worth = ({ isDeclared, count }: LoggedError) => Number(isDeclared) + Number(count > 1);
  return logs
    .flatMap(({ errors }) => errors)
    .filter((error) => error.firstAt <= until && !isRoutine(error))
    .sort((a, b) => worth(b) - worth(a) || Math.min(b.at, until) - Math.min(a.at, until) || a.firstAt - b.firstAt)[0];
}

export const logEvidence = ({ at, text }: LogLine): Evidence => ({ source: 'log', at, text });

export const quoted = (text: string): string => `"${abridged(text, 300)}"`;
