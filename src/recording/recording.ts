import { withChanges } from '../base/fields.ts';
import { kindOfSource, objectKey, sourceOfKind, type SourceEntry } from './entry.ts';

/** All that is known about the cluster, up to the moment when it was asked for. */
export interface Recording {
  startedAt: number;
  endedAt: number;
  /** In order, by the name of the source. */
  entries: Map<string, SourceEntry[]>;
  /** Why the entries may not be all that happened: the recorder died, or the journal is damaged. */
  flaw?: string;
  /** Entries from this time on come from a read of the cluster itself, which does not notice what has gone. */
  readDirectlyAt?: number;
  /** The job deleted the cluster itself, so it is no fault that the sources lost it in the end. */
  clusterDeleted?: boolean;
}

/** The name of a source, with the type of its data. */
export interface Stream<Data> {
  name: string;
  /** Never set. */
  data?: Data;
}

/** Its entries are the kinds that the server serves. */
export const discoveryName = 'discovery';

export const emptyRecording = (at: number): Recording => ({ startedAt: at, endedAt: at, entries: new Map() });

/** Gives a function that adds entries in order, and makes whole objects of their changes. */
export function entryAdder(recording: Recording): (entry: SourceEntry) => void {
  const versions = new Map<string, unknown>();
  return (given) => {
    let entry = given;
    if (entry.type === 'changed') {
      // The line that had the object is damaged.
      if (!versions.has(objectKey(entry))) return;
      entry = { ...entry, type: 'seen', data: withChanges(versions.get(objectKey(entry)), entry.data) };
    }
    if (entry.type === 'seen' && kindOfSource(entry.source)) versions.set(objectKey(entry), entry.data);
    const entries = recording.entries.get(entry.source);
    if (entries) entries.push(entry);
    else recording.entries.set(entry.source, [entry]);
    recording.endedAt = Math.max(recording.endedAt, entry.at);
  };
}

export const entriesOf = <Data>(recording: Recording, { name }: Stream<Data>): SourceEntry<Data>[] =>
  (recording.entries.get(name) ?? []) as SourceEntry<Data>[];

/** Of a stream, such as a log. */
export const addedTo = <Data>(recording: Recording, stream: Stream<Data>) =>
  entriesOf(recording, stream).filter((entry) => entry.type === 'added');

/** Each time that the source came to be able to read, or unable to. */
export const accessesOf = (recording: Recording, source: Stream<unknown>) =>
  entriesOf(recording, source).filter(({ type }) => type === 'readable' || type === 'unreadable');

/** Why a guard may not pass on what this source recorded, if there is a reason. */
export function blindSpot(recording: Recording, source: Stream<unknown>): string | undefined {
  if (recording.flaw) return recording.flaw;
  return whyUnread(recording, source);
}

/** Why this source itself is missing, whatever is wrong with the recording as a whole. */
export function whyUnread(recording: Recording, source: Stream<unknown>): string | undefined {
  const lostWithCluster = (entry: SourceEntry) =>
    recording.clusterDeleted && entry.type === 'unreadable' && !entry.denied;
  const last = accessesOf(recording, source).findLast((entry) => !lostWithCluster(entry));
  if (last?.type === 'unreadable') return last.reason;
  if (last ?? recording.clusterDeleted) return undefined;
  // A kind that the server never served has no objects.
  return kindOfSource(source.name) ? whyUnread(recording, { name: discoveryName }) : 'not recorded';
}

/** The end, or when the cluster went out of reach for good. Nothing can be seen to last beyond that, or to be overdue. */
export function seenUntil(recording: Recording): number {
  const entries = entriesOf(recording, { name: sourceOfKind('pods') });
  const lastRead = entries.findLastIndex(({ type }) => type !== 'unreadable');
  return (lastRead < 0 ? undefined : entries[lastRead + 1]?.at) ?? recording.endedAt;
}

/** For an index that many analysers ask for: it is built once for each recording, and for each name. */
export function perRecording<T>(build: (recording: Recording, name: string) => T) {
  const built = new WeakMap<Recording, Map<string, T>>();
  return (recording: Recording, name = ''): T => {
    const known = built.get(recording) ?? new Map<string, T>();
    if (!known.has(name)) built.set(recording, known.set(name, build(recording, name)));
    return known.get(name) as T;
  };
}

type Key = (string | undefined)[];

/** Gives a function that finds all that have a key. The index is built once for each recording. */
export function indexed<T>(all: (recording: Recording) => Iterable<T>, keyOf: (each: T, recording: Recording) => Key) {
  const index = perRecording((recording) => Map.groupBy(all(recording), (each) => keyOf(each, recording).join(' ')));
  return (recording: Recording, ...key: Key): T[] => index(recording).get(key.join(' ')) ?? [];
}
