import { counted } from '../base/text.ts';
import type { Log } from '../base/trace.ts';
import { wholeLogs } from '../history/logs/logs.ts';
import { isQuotingController } from '../kube/flux-phrases.ts';
import type { Recording } from '../recording/recording.ts';
import { keyedObjects } from './keys.ts';
import { fitting, sharesOf, type Focus } from './room.ts';

// Its time, and its quotes.
const sizeOfLine = (line = ''): number => line.length + 17;

/** Each run of each container, deleted pods' too, as far as there is room. */
export function logsWithin(recording: Recording, total: number, focus: Focus): { logs: Log[]; leftOut: string[] } {
  const whole = wholeLogs(recording).flatMap(({ uid, container, run, times, lines, unread }): Log | [] => {
    const pod = keyedObjects(recording).get(uid);
    if (!pod) return [];
    const log = { key: pod.key, container, run, times, lines, unread };
    return isQuotingController(pod.object.name)
      ? { ...log, times: [], lines: [], unread: 'it may quote Helm values' }
      : log;
  });
  const needs = whole.map(({ key, lines }) => ({
    size: lines.reduce((sum, line) => sum + sizeOfLine(line), 0),
    isInFocus: focus.keys.has(key),
  }));
  const shares = sharesOf(needs, total);
  const lost = { lines: 0, logs: 0 };
  const logs = whole.map((log, index) => {
    const share = shares[index] ?? 0;
    if (share === needs[index]?.size) return log;
    const kept = fitting(log.times, (at) => sizeOfLine(log.lines[at]), share, focus);
    lost.lines += log.lines.length - kept.length;
    lost.logs++;
    return only(log, kept);
  });
  const note = `${counted(lost.lines, 'line')} of ${counted(lost.logs, 'log')}, for lack of room. The artifact's pods/ has them.`;
  return { logs, leftOut: lost.logs > 0 ? [note] : [] };
}

/** Each gap says how long it is. */
function only(log: Log, kept: number[]): Log {
  const [times, lines]: [number[], string[]] = [[], []];
  let next = 0;
  for (const index of [...kept, log.lines.length]) {
    if (index > next) {
      times.push(log.times[next] ?? 0);
      lines.push(`[${counted(index - next, 'line')} left out, to keep the report small]`);
    }
    times.push(...log.times.slice(index, index + 1));
    lines.push(...log.lines.slice(index, index + 1));
    next = index + 1;
  }
  return { ...log, times, lines };
}
