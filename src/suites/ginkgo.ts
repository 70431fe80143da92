// What Ginkgo's output and its two reports have in common.
import { sourceAt, type Place } from './sighting.ts';
import type { TestOutcome } from './test.ts';
import { wallClock } from './times.ts';

export function outcomeOfSpec(state: string, message = ''): TestOutcome {
  if (state === 'passed') return 'passed';
  if (state === 'skipped' || state === 'pending') return 'skipped';
  if (state === 'timedout') return message.startsWith('A suite timeout') ? 'interrupted' : 'timed-out';
  return state === 'interrupted' ? 'interrupted' : 'failed';
}

/** By the reasons that Ginkgo gives for a failure that is no spec's. */
export const outcomeOfSuite = (reasons: string): TestOutcome | undefined =>
  // The second is what the other processes are told when a spec fails under --fail-fast.
  /^(|Interrupted by Other Ginkgo Process)$/.test(reasons)
    ? undefined
    : /timeout/i.test(reasons)
      ? 'timed-out'
      : reasons.includes('Interrupted')
        ? 'interrupted'
        : 'failed';

/** Under --fail-fast, a spec that another one's failure stopped has nothing wrong with it. */
export const wasCalledOff = (message = ''): boolean => message.startsWith('Interrupted by Other Ginkgo Process');

export const stamp = String.raw`(\d\d/\d\d/\d\d \d\d:\d\d:\d\d(?:\.\d+)?)`;

// The second is that of --github-output.
const failureEnds = [
  new RegExp(String.raw`^\s*In \[[^\]]+\] at: (.+):(\d+)(?: @ ${stamp})?$`),
  new RegExp(String.raw`^\s*::(?:error|notice) file=(.+),line=(\d+)::.* ${stamp}$`),
];

/** The line after a failure's message. */
export function failureEnd(line: string): { places: Place[]; wall?: number } | undefined {
  const [found, file, number, time] = failureEnds[0]?.exec(line) ?? failureEnds[1]?.exec(line) ?? [];
  return found ? { places: sourceAt(file, number), wall: time ? wallClock(time) : undefined } : undefined;
}
