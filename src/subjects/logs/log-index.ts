import type { Evidence } from '../../base/finding.ts';
import { oneLine } from '../../base/text.ts';
import { livesOf } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { logs } from './log-source.ts';
import type { LoggedError, LogLine, RunLog } from './run-log.ts';

export const runLogs = perRecording((recording) => livesOf(recording, logs).map(({ last }) => last.state));

const byPod = perRecording((recording) => Map.groupBy(runLogs(recording), ({ uid }) => uid));

/** Of one container or of all, the latest run last. */
export const logsOf = (recording: Recording, podUid: string, container?: string): RunLog[] =>
  (byPod(recording).get(podUid) ?? [])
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

export const quoted = (text: string): string => `"${oneLine(text, 300)}"`;
