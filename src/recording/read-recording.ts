import type { World } from '../base/world.ts';
import type { Target } from '../kube/target.ts';
import { wasClusterDeleted } from './cluster-deletion.ts';
import { addEntry, emptyRecording, journalPath, readJournal } from './journal.ts';
import { openReaders, type Readers } from './readers.ts';
import { askRecorder } from './recorder-process.ts';
import type { Recording } from './recording.ts';
import { serves, type Purpose, type Source } from './source.ts';

/** Each call gives all that is known to have happened until then. */
export type RecordingReader = (world: World) => Promise<Recording>;

export function recordingReader(
  target: Target,
  all: Source<unknown>[],
  purpose: Purpose = 'guards',
  consulted: Source<unknown>[] = [],
): RecordingReader {
  const { api, session } = target;
  const sources = all.filter((source) => serves(source, purpose));

  /** Where no recorder can say what happened, the cluster itself may still show some of it. */
  function directReader(recording: Recording): RecordingReader {
    let readers: Readers | undefined;
    const readDirectlyAt = Date.now();
    return async ({ env, signal }) => {
      readers ??= openReaders(api, sources, (entry) => addEntry(recording, entry), { env, session });
      await readers.catchUp(signal, purpose);
      signal.throwIfAborted();
      return { ...recording, readDirectlyAt, endedAt: Date.now() };
    };
  }

  if (!session || session.guards === 'off') return directReader(emptyRecording(Date.now()));
  return async (world) => {
    const { request, answering } = askRecorder(world, session, purpose);
    const reading = readJournal(journalPath(session.folder), request, answering, [...sources, ...consulted]);
    const [recording, failure] = await Promise.all([reading, answering]);
    if (recording.flaw) return directReader({ ...recording, flaw: failure ?? recording.flaw })(world);
    return {
      ...recording,
      clusterDeleted: endsOutOfReach(recording, sources) && (await wasClusterDeleted(world, session)),
    };
  };
}

const endsOutOfReach = ({ entries }: Recording, sources: Source<unknown>[]): boolean =>
  sources.some(({ name, onlyExplains }) => !onlyExplains && entries.get(name)?.at(-1)?.type === 'unreadable');
