import { messageOf } from '../../base/errors.ts';
import { wording, type Finding } from '../../base/finding.ts';
import { DeadlineError } from '../../base/poll.ts';
import type { World } from '../../base/world.ts';

/** The finding for work that returns what it saw, or runs out of time. `help` follows the message of a failure. */
export async function proof(
  world: World,
  about: Pick<Finding, 'check' | 'subject'>,
  help: string,
  work: () => Promise<string>,
): Promise<Finding> {
  try {
    const message = await work();
    world.log.info(`${about.subject}: ${message}`);
    return { ...about, outcome: 'pass', message };
  } catch (error) {
    world.signal.throwIfAborted();
    const outcome = error instanceof DeadlineError ? error.outcome : 'unknown';
    return { ...about, outcome, ...wording(messageOf(error)), advice: [help] };
  }
}

export const skippedProof =
  (check: string) =>
  (subject: string, message: string): Finding => ({ check, subject, outcome: 'skipped', message });
