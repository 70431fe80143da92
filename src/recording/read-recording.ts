import { withDeadline, type World } from '../base/world.ts';
import { clusterContainers, ownedBy } from '../docker/containers.ts';
import type { Target } from '../kube/target.ts';
import type { Session } from '../session/session.ts';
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
    const [censor, lostValues] = [new Censor(env, session), session && filterSocket(session)];
    return openIntake(api, { env, session, censor, sources, lostValues, keep: (entries) => entries.forEach(add) });
  }
  let opened: ReturnType<typeof open> | undefined;
  return async (world) => {
    await (await (opened ??= open(world))).catchUp(world.signal, [purpose]);
    world.signal.throwIfAborted();
    return { ...recording, readDirectlyAt, endedAt: Date.now() };
  };
}

/** Tells a cluster that the job deleted from one that has stopped answering. In doubt, it was not deleted. */
export const wasClusterDeleted = (world: World, session: Session): Promise<boolean> =>
  session.nodes.length > 0 ? areNodesGone(world, session).catch(() => false) : isContextGone(world, session);

async function areNodesGone(world: World, session: Session): Promise<boolean> {
  const containers = await withDeadline(world, 10_000, (world) => clusterContainers(world, session.clusterName));
  // The job may have made another cluster of the same name since.
  return (session.ownership === 'made' ? ownedBy(session.id, containers) : containers).length === 0;
}

/** Of a cluster that is only recorded, all that shows is that the tool that deleted it removed its context. */
async function isContextGone({ env }: World, { context }: Session): Promise<boolean> {
  const { loadUserContext, NoSuchContext } = await import('../kube/user-context.ts');
  try {
    loadUserContext(env, context);
    return false;
  } catch (error) {
    return error instanceof NoSuchContext;
  }
}
