import type { World } from '../base/world.ts';
import type { Target } from '../kube/target.ts';
import { wasClusterDeleted } from './cluster-deletion.ts';
import { filterSocket } from './cluster-filter.ts';
import { discoveryName, emptyRecording, entryAdder, type Recording } from './recording.ts';
import { journalPath, readJournal } from './journal.ts';
import { askRecorder } from './recorder-process.ts';
import type { Purpose } from './source.ts';

/** Each call gives all that is known to have happened until then. */
export type RecordingReader = (world: World) => Promise<Recording>;

/** They are most of a journal, and no guard judges them. */
const onlyForCauses = ['logs', 'requests', 'runner'];

export function recordingReader(target: Target, purpose: Purpose = 'guards'): RecordingReader {
  const { session } = target;
  if (!session || session.guards === 'off') return directReader(target, purpose, emptyRecording(Date.now()));
  return async (world) => {
    const { request, answering } = askRecorder(world, session, purpose);
    const without = purpose === 'guards' ? onlyForCauses : [];
    const reading = readJournal(journalPath(session.folder), { request, answering, without });
    const [recording, failure] = await Promise.all([reading, answering]);
    if (recording.flaw) return directReader(target, purpose, { ...recording, flaw: failure ?? recording.flaw })(world);
    const isOutOfReach = recording.entries.get(discoveryName)?.at(-1)?.type === 'unreadable';
    return { ...recording, clusterDeleted: isOutOfReach && (await wasClusterDeleted(world, session)) };
  };
}

/** Where no recorder can say what happened, the cluster itself may still show some of it. */
function directReader({ api, session }: Target, purpose: Purpose, recording: Recording): RecordingReader {
  const readDirectlyAt = Date.now();
  const add = entryAdder(recording);
  async function open({ env }: World) {
    const [{ Censor }, { openIntake }, { sourcesFor }] = await Promise.all([
      import('./censor.ts'),
      import('./intake.ts'),
      import('./sources/sources.ts'),
    ]);
    // What the journal has of the audit log would be counted twice.
    const sources = sourcesFor({ session }).filter(({ name }) => name !== 'requests' || !recording.entries.has(name));
    const censor = new Censor(env, session);
    const lostValues = session && filterSocket(session);
    return openIntake(api, { env, session, censor, sources, lostValues, keep: (entries) => entries.forEach(add) });
  }
  let opened: ReturnType<typeof open> | undefined;
  return async (world) => {
    await (await (opened ??= open(world))).catchUp(world.signal, [purpose]);
    world.signal.throwIfAborted();
    return { ...recording, readDirectlyAt, endedAt: Date.now() };
  };
}
