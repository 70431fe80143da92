import { runInNewContext } from 'node:vm';
import { codeOf, messageOf } from '../base/errors.ts';
import { oneLine } from '../base/text.ts';
import type { World } from '../base/world.ts';
import type { Baseline } from '../baseline/baseline.ts';
import type { Answer } from '../causes/explain.ts';

/** The baseline, or why there is none. */
type Green = Baseline | string;

/** What comparing may take, beyond twice the time of the answer without it. */
const timeToCompare = 5000;

/** Never rejects. */
export const lastGreenRun = async (
  world: World,
  load?: (world: World) => Promise<Baseline>,
): Promise<Green | undefined> => load?.(world).catch(messageOf);

/** The answer with the baseline. Failing that, the one without it, which says why. */
export async function compared<T extends Answer>(
  loading: Promise<Green | undefined>,
  answer: (baseline?: Baseline) => T,
): Promise<T> {
  const began = performance.now();
  const alone = answer();
  const timeout = Math.ceil(timeToCompare + 2 * (performance.now() - began));
  const without = (reason: string): T => ({
    ...alone,
    explanation: { ...alone.explanation, whyNoBaseline: oneLine(reason, 400).replace(/\.$/, '') },
  });
  const green = await loading;
  if (green === undefined) return alone;
  if (typeof green === 'string') return without(green);
  try {
    // A valid file can still be made to take hours, and no timer interrupts code that never waits.
    return runInNewContext('compare()', { compare: () => answer(green) }, { timeout }) as T;
  } catch (error) {
    const isLate = codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    return without(isLate ? 'comparing with it took too long' : `it could not be compared with: ${messageOf(error)}`);
  }
}
