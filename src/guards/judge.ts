import { messageOf } from '../base/errors.ts';
import { failsStep, type Finding } from '../base/finding.ts';
import type { Recording } from '../recording/recording.ts';
import type { GuardMode } from '../session/session.ts';
import type { Guard, GuardContext } from '../analysers/analyser.ts';

/** The guards' findings in the mode that the user chose. */
export function judgeRecording(
  chosen: Guard[],
  recording: Recording,
  context: GuardContext,
  mode: GuardMode = 'fail',
): Finding[] {
  return chosen.flatMap((guard) => judgeOne(guard, recording, context)).map((finding) => inMode(finding, mode));
}

function inMode(finding: Finding, mode: GuardMode): Finding {
  if (mode === 'strict' && finding.outcome === 'warn') {
    return {
      ...finding,
      outcome: 'fail',
      advice: [...(finding.advice ?? []), 'With "guards: strict", a warning fails.'],
    };
  }
  return mode === 'warn' && failsStep(finding) ? { ...finding, outcome: 'warn' } : finding;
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
