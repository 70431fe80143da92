import { addEntry, emptyRecording } from '../../src/recording/journal.ts';
import type { Recording } from '../../src/recording/recording.ts';
import type { Source } from '../../src/recording/source.ts';
import { sources } from '../../src/subjects/subjects.ts';

export const start = Date.parse('2026-01-05T10:00:00Z');

type Entry = Parameters<typeof addEntry>[1];

/** `second` counts from the start. The key tells one object from another, as a uid does. */
export const seen = <Data>({ name }: Source<Data>, second: number, key: string, data: Data): Entry => ({
  at: start + second * 1000,
  source: name,
  type: 'seen',
  key,
  data,
});

export const gone = ({ name }: Source<unknown>, second: number, key: string): Entry => ({
  at: start + second * 1000,
  source: name,
  type: 'gone',
  key,
});

/** A recording of that many seconds, in which every source could be read. */
export function recordingOf(seconds: number, ...entries: Entry[]): Recording {
  const recording = emptyRecording(start);
  for (const { name } of sources) addEntry(recording, { at: start, source: name, type: 'readable' });
  for (const entry of entries.toSorted((a, b) => a.at - b.at)) addEntry(recording, entry);
  return { ...recording, endedAt: start + seconds * 1000 };
}
