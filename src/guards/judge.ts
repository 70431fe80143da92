import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.ts';
import { failsStep, type Finding } from '../base/finding.ts';
import type { GuardMode } from '../base/session.ts';
import { withDeadline, type World } from '../base/world.ts';
import type { Target } from '../cluster/target.ts';
import { emptyRecording } from '../recording/journal.ts';
import { recordingReader, type RecordingReader } from '../recording/read-recording.ts';
import type { Recording } from '../recording/recording.ts';
import { settlingTime, type Guard, type GuardContext } from './guard.ts';
import { guards } from './guards.ts';
import { mergeSettings, sessionSettings, type GuardSettings } from './settings.ts';

// Leaves time to judge within the 90 s that a report may take.
const readingDeadline = 80_000;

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
  const context = { session, settings: mergeSettings(...all) };
  const recording = await readInTime(world, recordingReader(target), chosen);
  return judgeRecording(chosen, recording, context);
}

export function judgeRecording(chosen: Guard[], recording: Recording, context: GuardContext): Finding[] {
  const findings = chosen.flatMap((guard) => judgeOne(guard, recording, context));
  return findings.map((finding) => inMode(finding, context.session?.guards ?? 'fail'));
}

function inMode(finding: Finding, mode: GuardMode): Finding {
  if (mode === 'strict' && finding.outcome === 'warn') {
    return { ...finding, outcome: 'fail', message: `${finding.message}\nWith "guards: strict", a warning fails.` };
  }
  return mode === 'warn' && failsStep(finding) ? { ...finding, outcome: 'warn' } : finding;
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

/** A guard that breaks, as on a damaged entry, does not hide the others. */
function judgeOne(guard: Guard, recording: Recording, context: GuardContext): Finding[] {
  try {
    return guard.judge(recording, context);
  } catch (error) {
    const message = `could not be judged: ${recording.flaw ?? messageOf(error)}`;
    return [{ check: guard.name, subject: 'the recording', outcome: 'unknown', message }];
  }
}
