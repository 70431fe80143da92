import { existsSync } from 'node:fs';
import { InputError } from '../base/errors.ts';
import type { World } from '../base/world.ts';
import { explain, type Answer, type Question } from '../causes/explain.ts';
import type { Target } from '../kube/target.ts';
import { journalPath, readJournal } from '../recording/journal.ts';
import { recordingReader } from '../recording/read-recording.ts';
import type { Recording } from '../recording/recording.ts';
import { storedFindings, withAnnotatedMarked } from '../report/results.ts';
import { readApplied, type Applied } from '../session/applied.ts';
import { locateCauses } from './locate-causes.ts';

/** `lookBack`, in milliseconds, counts from the end of the recording. */
export type Asking = Omit<Question, 'since'> & { lookBack?: number };

export interface Found extends Answer {
  recording: Recording;
}

/** The causes so far. With `findings`, they are for those, and not for earlier failures of the job. */
export async function findCauses(world: World, target: Target, asking: Asking = {}): Promise<Found> {
  const { session } = target;
  const recording = await recordingReader(target, 'causes')(world);
  if (!session) return answer(world, recording, asking, []);
  const findings = asking.findings ?? storedFindings(session.folder);
  const found = await answer(world, recording, { ...asking, findings }, readApplied(session));
  found.explanation.causes = withAnnotatedMarked(session, found.explanation.causes);
  return found;
}

/** From a folder of diagnostics, which needs no cluster. */
export async function findCausesIn(world: World, folder: string, asking: Asking = {}): Promise<Found> {
  if (!existsSync(folder)) {
    throw new InputError({
      subject: '--from',
      message: `${folder} does not exist. Name the folder of an unpacked artifact.`,
    });
  }
  const recording = await readJournal(journalPath(folder));
  return answer(world, recording, { ...asking, findings: storedFindings(folder) }, []);
}

async function answer(
  world: World,
  recording: Recording,
  { lookBack, ...question }: Asking,
  applied: Applied[],
): Promise<Found> {
  const found = explain(recording, {
    ...question,
    since: lookBack === undefined ? undefined : recording.endedAt - lookBack,
  });
  const causes = await locateCauses(world, found.explanation.causes, recording, applied);
  return { ...found, recording, explanation: { ...found.explanation, causes } };
}
