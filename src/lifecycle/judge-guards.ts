import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { inPhase, withDeadline, type World } from '../base/world.ts';
import { sessionSettings } from '../checks/handed-settings.ts';
import { judgeRecording } from '../guards/judge.ts';
import { sessionTarget, type Target } from '../kube/target.ts';
import { recordingReader, type RecordingReader } from '../recording/read-recording.ts';
import { wasRecorderStarted } from '../recording/recorder-process.ts';
import { emptyRecording, type Recording } from '../recording/recording.ts';
import { readImageHistory } from '../registry/registry.ts';
import type { Session } from '../session/session.ts';
import { mergeSettings, type GuardSettings } from '../analysers/flux/rules.ts';
import { settlingTime, type Guard } from '../analysers/analyser.ts';
import { guards } from '../analysers/analysers.ts';
import { containersIn, imagesGuard } from '../analysers/images/images.ts';
import { workloadsGuard } from '../analysers/workloads/guard.ts';
import { readOwnFailures } from '../webhooks/own-calls.ts';

// Together they leave time to judge within the 90 s that a report may take.
const readingDeadline = 70_000;
const imagesDeadline = 15_000;

export interface Judging {
  /** Default: all. */
  chosen?: Guard[];
  /** Added to the session's. */
  settings?: GuardSettings;
}

/** Judges all that has happened until now, in the session's mode. Only a cancel makes it throw. */
export async function judgeGuards(world: World, target: Target, { chosen = guards, settings }: Judging = {}) {
  const { session } = target;
  const all = [settings, session && sessionSettings(session)].filter((each) => each !== undefined);
  const recording = await readInTime(world, recordingReader(target), chosen);
  const context = {
    settings: mergeSettings(...all),
    ownFailures: session && readOwnFailures(session),
    isBorrowed: session?.ownership === 'borrowed',
    images: session && chosen.includes(imagesGuard) ? await imageHistoryFor(world, session, recording) : undefined,
  };
  return judgeRecording(chosen, recording, context, session?.guards);
}

function imageHistoryFor(world: World, session: Session, recording: Recording) {
  const signal = AbortSignal.any([world.signal, AbortSignal.timeout(imagesDeadline)]);
  return readImageHistory({ ...world, signal }, session, containersIn(recording).containers);
}

async function readInTime(world: World, read: RecordingReader, chosen: Guard[]): Promise<Recording> {
  try {
    return await withDeadline(world, readingDeadline, async (bounded) => {
      const recording = await read(bounded);
      const canChange = !recording.flaw && !recording.clusterDeleted;
      if (!canChange || !chosen.some((guard) => guard.isUnsettled?.(recording))) return recording;
      // What is asked is whether the state lasts, so there is nothing to poll for.
      await sleep(settlingTime, undefined, { signal: bounded.signal });
      return read(bounded);
    });
  } catch (error) {
    world.signal.throwIfAborted();
    return { ...emptyRecording(Date.now()), flaw: `reading the recording: ${messageOf(error)}` };
  }
}

/** The guards' last word on the session. Never throws. */
export async function finalGuardFindings(world: World, session: Session): Promise<Finding[]> {
  if (session.guards === 'off') return [];
  const ready = session.state === 'ready';
  if (!ready && (world.signal.aborted || !wasRecorderStarted(session))) return [];
  try {
    // After a failed start no release can be expected, but a pod that crashed may be the cause.
    const chosen = ready ? undefined : [workloadsGuard];
    const findings = await inPhase(world, 'Judge the guards', (world) =>
      judgeGuards(world, sessionTarget(session), { chosen }),
    );
    return findings.filter(({ timeline, outcome }) => ready || (timeline && outcome !== 'pass'));
  } catch (error) {
    const outcome = session.guards === 'warn' ? 'warn' : 'unknown';
    return [{ check: 'guards', subject: session.clusterName, outcome, message: `not judged: ${messageOf(error)}` }];
  }
}
