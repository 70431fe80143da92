import { InputError, messageOf } from '../base/errors.ts';
import type { Environment } from '../base/world.ts';
import { hasOnlyDigests } from './digest-kinds.ts';
import { chooseMoment, type Choice } from './moment.ts';
import { openDiagnostics, unusable } from './open-diagnostics.ts';
import { snapshotOf, type Snapshot } from './snapshot.ts';

export interface Replay {
  snapshot: Snapshot;
  /** For the user: which moment it is, and what is wrong with the recording. */
  notes: string[];
}

/** Throws only InputErrors. The files are someone else's, and the readers trust their shape. */
export async function openReplay(env: Environment, path: string, choice: Choice): Promise<Replay> {
  try {
    const job = await openDiagnostics(env, path);
    const { recording } = job;
    const { at, why } = chooseMoment(job, choice);
    const snapshot = snapshotOf(recording, at);
    if (!snapshot.kinds.values().some(({ objects }) => objects))
      throw unusable(path, `its journal holds no objects${recording.flaw ? ` (${recording.flaw})` : ''}`);
    const digests = 'an earlier kindguard made this recording. It has few kinds, and most fields show as empty or 0';
    const warnings = [...job.unread, ...(hasOnlyDigests(recording) ? [digests] : [])];
    const moment = `Replaying the cluster at ${new Date(at).toISOString()}${why ? `, ${why}` : ''}.`;
    return { snapshot, notes: [moment, ...warnings.map((text) => `Warning: ${text}.`)] };
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError({ subject: path, message: `it cannot be replayed, and may be damaged: ${messageOf(error)}` });
  }
}
