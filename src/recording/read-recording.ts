import type { World } from '../base/world.ts';
import type { Api } from '../kube/api.ts';
import type { Target } from '../kube/target.ts';
import { wasClusterDeleted } from './cluster-deletion.ts';
import { addEntry, emptyRecording, journalPath, readJournal } from './journal.ts';
import { openReaders } from './readers.ts';
import { askRecorder } from './recorder-process.ts';
import type { Recording } from './recording.ts';
import type { Source } from './source.ts';

/** Each call gives all that is known to have happened until then. */
export type RecordingReader = (world: World) => Promise<Recording>;

export function recordingReader({ api, session }: Target, sources: Source<unknown>[]): RecordingReader {
  if (!session || session.guards === 'off') return directReader(api, sources, emptyRecording(Date.now()));
  return async (world) => {
    const { request, answering } = askRecorder(world, session);
    const reading = readJournal(journalPath(session.folder), request, answering);
    const [recording, failure] = await Promise.all([reading, answering]);
    if (recording.flaw) return directReader(api, sources, { ...recording, flaw: failure ?? recording.flaw })(world);
    return { ...recording, clusterDeleted: endsOutOfReach(recording) && (await wasClusterDeleted(world, session)) };
  };
}

/** Where no recorder can say what happened, the cluster itself may still show some of it. */
function directReader(api: Api, sources: Source<unknown>[], recording: Recording): RecordingReader {
  const readers = openReaders(api, sources, (entry) => addEntry(recording, entry));
  return async ({ signal }) => {
    await readers.catchUp(signal);
    signal.throwIfAborted();
    return { ...recording, endedAt: Date.now() };
  };
}

const endsOutOfReach = ({ entries }: Recording): boolean =>
  entries.values().some((ofSource) => ofSource.at(-1)?.type === 'unreadable');
