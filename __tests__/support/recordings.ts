import type { Listing, Note, SourceEntry } from '../../src/recording/entry.ts';
import { addEntry, emptyRecording } from '../../src/recording/journal.ts';
import type { Recording } from '../../src/recording/recording.ts';
import { helmReleases, releaseState } from '../../src/subjects/flux/helmrelease-source.ts';
import { releaseEvent, releaseEvents } from '../../src/subjects/flux/release-event-source.ts';
import { sources } from '../../src/subjects/subjects.ts';
import type { Trace } from './flux-traces.ts';

export const startOfRecording = Date.parse('2026-01-01T12:00:00Z');

export type Untimed = { source: string } & Note<unknown>;

/** The notes, one a second, after each source has said that it can read. */
export const timed = (notes: Untimed[]): SourceEntry[] => [
  ...sources.map(({ name }) => ({ at: startOfRecording, source: name, type: 'readable' as const })),
  ...notes.map((note, index) => ({ ...note, at: startOfRecording + (index + 1) * 1000 })),
];

/** It ends with the last note, unless `more` says otherwise. */
export function recordingOf(notes: Untimed[], more: Partial<Recording> = {}): Recording {
  const recording = emptyRecording(startOfRecording);
  for (const entry of timed(notes)) addEntry(recording, entry);
  return { ...recording, ...more };
}

/** What a recorder would note while the trace is played. */
export function notesOf(trace: Pick<Trace, 'spec' | 'steps'>, name = 'demo', namespace = 'apps'): Untimed[] {
  let lives = 0;
  const create = (spec: object) => ({ metadata: { name, namespace, uid: `${name}-${++lives}` }, spec });
  let object = create(trace.spec);
  const seen = (change: object = {}): Untimed => {
    object = { ...object, ...change };
    return { source: helmReleases.name, type: 'seen', key: object.metadata.uid, data: releaseState(object) };
  };
  const gone = (): Untimed => ({ source: helmReleases.name, type: 'gone', key: object.metadata.uid });
  return [
    seen(),
    ...trace.steps.flatMap((step, index): Untimed[] => {
      if ('event' in step) {
        const data = releaseEvent({ ...step.event, metadata: { name }, involvedObject: object.metadata });
        return [{ source: releaseEvents.name, type: 'seen', key: `${name}-event-${index}`, data }];
      }
      if ('deleting' in step) return [seen({ metadata: { ...object.metadata, deletionTimestamp: 'set' } })];
      if ('deleted' in step) return [gone()];
      if ('recreate' in step) return [gone(), seen({ ...create(object.spec), status: undefined })];
      return [seen(step)];
    }),
  ];
}

/** What a list finds of the notes: the last state of the last object, and every Event. */
export function listed(notes: Untimed[], by: Listing): Untimed[] {
  const last = notes.findLast(({ source }) => source === helmReleases.name);
  const found = notes.filter((note) => note === last || note.source === releaseEvents.name);
  return found.map((note) => ({ ...note, by }));
}
