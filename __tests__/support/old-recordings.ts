// Recordings as the journals of formats 1 and 2 give them. A time is in seconds from the start.
import type { SourceEntry } from '../../src/recording/entry.ts';
import type { Digests } from '../../src/recording/migration/digests.ts';
import type { Recording } from '../../src/recording/recording.ts';
import { at, start } from './cause-recordings.ts';

export const digest = <Name extends keyof Digests>(
  source: Name,
  second: number,
  key: string,
  data: Digests[Name],
): SourceEntry => ({ at: at(second), source, type: 'seen', key, data });

/** The sources that format 1 had could be read. */
export function oldRecording(seconds: number, ...entries: SourceEntry[]): Recording {
  const readable = ['pods', 'finalizers', 'helmreleases', 'helmrelease-events'].map((source): SourceEntry => ({
    at: start,
    source,
    type: 'readable',
  }));
  const all = [...readable, ...entries].sort((a, b) => a.at - b.at);
  return { startedAt: start, endedAt: at(seconds), entries: Map.groupBy(all, ({ source }) => source) };
}
