import type { SourceEntry } from './entry.ts';
import type { Source } from './source.ts';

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

export function entriesOf<Data>(recording: Recording, source: Source<Data>): SourceEntry<Data>[] {
  return (recording.entries.get(source.name) ?? []) as SourceEntry<Data>[];
}

/** Why a guard may not pass on what this source recorded, if there is a reason. */
export function blindSpot(recording: Recording, source: Source<unknown>): string | undefined {
  if (recording.flaw) return recording.flaw;
  const accesses = entriesOf(recording, source).filter(({ type }) => type === 'readable' || type === 'unreadable');
  const lostWithCluster = (entry: SourceEntry) =>
    recording.clusterDeleted && entry.type === 'unreadable' && !entry.denied;
  const last = accesses.findLast((entry) => !lostWithCluster(entry));
  if (last?.type === 'unreadable') return last.reason;
  return last || recording.clusterDeleted ? undefined : `the recorder never read ${source.name}`;
}

/** For an index that many judges ask for: it is built once for each recording. */
export function perRecording<T>(build: (recording: Recording) => T): (recording: Recording) => T {
  const built = new WeakMap<Recording, T>();
  return (recording) => built.get(recording) ?? (built.set(recording, build(recording)).get(recording) as T);
}
