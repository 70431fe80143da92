import { useMemo, useState } from 'preact/hooks';
import { partsOf } from '../../../base/subject.ts';
import type { Lane, Log } from '../../../base/trace.ts';
import { useJob } from './job.ts';
import { Lines } from './lines.tsx';
import { exactTime } from './times.ts';

/** Every run of every container of these pods as one log, in the order of time, opened at that moment. */
export function LogView({ lane, logs, at }: { lane: Lane; logs: Log[]; at: number }) {
  const { lanes } = useJob();
  const [only, setOnly] = useState('');
  const nameOf = ({ key, container, run }: Log) =>
    [key !== lane.key && `pod/${partsOf(lanes.get(key)?.subject ?? key).name}`, container, run > 0 && `restart ${run}`]
      .filter(Boolean)
      .join(', ');
  const chosen = logs.filter((_, index) => only === '' || only === String(index));
  const lines = useMemo(() => {
    const all = chosen.flatMap((log) => log.lines.map((text, index) => ({ log, text, at: log.times[index] ?? 0 })));
    return all
      .sort((a, b) => a.at - b.at)
      .map(({ log, text, at }, index) => ({
        ...{ at, text, label: exactTime(at) },
        heading: all[index - 1]?.log === log ? undefined : nameOf(log),
      }));
  }, [logs, only]);
  const anchor = Math.max(
    0,
    lines.findLastIndex((line) => line.at <= at),
  );
  return (
    <>
      {chosen.map(
        (log, index) =>
          log.unread && (
            <p key={index} class="note">
              The log of {nameOf(log)} is not whole: {log.unread}
            </p>
          ),
      )}
      {logs.every((log) => log.lines.length === 0) ? (
        <p class="quiet">No line was recorded.</p>
      ) : (
        <Lines label="Log" lines={lines} anchor={anchor}>
          {logs.length > 1 && (
            <select aria-label="Container" value={only} onChange={({ currentTarget }) => setOnly(currentTarget.value)}>
              <option value="">All {logs.length} logs</option>
              {logs.map((log, index) => (
                <option key={index} value={String(index)}>
                  {nameOf(log)}
                </option>
              ))}
            </select>
          )}
        </Lines>
      )}
    </>
  );
}
