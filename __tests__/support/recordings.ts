import { helmReleases } from '../../src/analysers/flux/releases.ts';
import { sourceOfKind, type Listing, type Note, type SourceEntry } from '../../src/recording/entry.ts';
import { discoveryName, emptyRecording, entryAdder, type Recording } from '../../src/recording/recording.ts';
import type { Trace } from './flux-traces.ts';

export const startOfRecording = Date.parse('2026-01-01T12:00:00Z');

const events = sourceOfKind('events');

export type Untimed = { source: string } & Note<unknown>;

/** The notes, one a second, after each source has said that it can read. */
export const timed = (notes: Untimed[]): SourceEntry[] => [
  ...[discoveryName, helmReleases.name, events].map((source) => ({
    at: startOfRecording,
    source,
    type: 'readable' as const,
  })),
  ...notes.map((note, index) => ({ ...note, at: startOfRecording + (index + 1) * 1000 })),
];

/** It ends with the last note, unless `more` says otherwise. */
export function recordingOf(notes: Untimed[], more: Partial<Recording> = {}): Recording {
  const recording = emptyRecording(startOfRecording);
  timed(notes).forEach(entryAdder(recording));
  return { ...recording, ...more };
}

/** What a recorder would note while the trace is played. */
export function notesOf(trace: Pick<Trace, 'spec' | 'steps'>, name = 'demo', namespace = 'apps'): Untimed[] {
  let lives = 0;
  const create = (spec: object) => ({
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata: { name, namespace, uid: `${name}-${++lives}` },
    spec,
  });
  let object = create(trace.spec);
  const seen = (change: object = {}): Untimed => {
    object = { ...object, ...change };
    return { source: helmReleases.name, type: 'seen', key: object.metadata.uid, data: object };
  };
  const gone = (): Untimed => ({ source: helmReleases.name, type: 'gone', key: object.metadata.uid });
  return [
    seen(),
    ...trace.steps.flatMap((step, index): Untimed[] => {
      if ('event' in step) {
        const data = {
          ...step.event,
          kind: 'Event',
          metadata: { name },
          involvedObject: { ...object.metadata, apiVersion: object.apiVersion, kind: object.kind },
        };
        return [{ source: events, type: 'seen', key: `${name}-event-${index}`, data }];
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
  const found = notes.filter((note) => note === last || note.source === events);
  return found.map((note) => ({ ...note, by }));
}
