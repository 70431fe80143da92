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
  return [...Map.groupBy(addedTo<LogPiece>(recording, { name: 'logs' }), ({ key }) => key).values()].flatMap(
    (entries) => {
      const all = entries.map(({ data }) => data);
      const last = all.at(-1);
      // A read of the cluster itself, after the recorder has died, brings the same lines again.
      let readUntil = -Infinity;
      const news = all.map(({ lines, times }) => {
        const from = (times[0] ?? Infinity) < readUntil - 1000 ? times.findLastIndex((at) => at <= readUntil) + 1 : 0;
        readUntil = Math.max(readUntil, times.at(-1) ?? readUntil);
        return { lines: lines.slice(from), times: times.slice(from) };
      });
      return last
        ? { ...last, lines: news.flatMap(({ lines }) => lines), times: news.flatMap(({ times }) => times) }
        : [];
    },
  );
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
  const states = sightings.flatMap(({ state }) => containersOf(state)).filter(({ name }) => name === container);
  return states.findLast(({ restarts, runningSince, exit }) => exit?.at && restarts - (runningSince ? 1 : 0) === run)
    ?.exit?.at;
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
