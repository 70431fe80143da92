import type { Explanation } from '../base/cause.ts';
import type { Environment } from '../base/world.ts';
import { renderAnnotations } from '../github/annotations.ts';
import { addToSummary } from '../github/runner.ts';
import { renderCauses } from '../report/causes-text.ts';

/**
 * A step's `timeout-minutes` also bounds its post step, which the runner kills ten seconds after the first signal. So after a
 * signal the causes are shown at once, and not at the end.
 */
export function lastWords(env: Environment, signal: AbortSignal) {
  let explanation: Explanation | undefined;
  let state: 'open' | 'said' | 'closed' = 'open';
  function say(): void {
    if (!explanation || state !== 'open' || !signal.aborted) return;
    state = 'said';
    process.stdout.write(renderCauses(explanation) + renderAnnotations([], env, explanation.causes));
    addToSummary(env, { title: 'post', findings: [], jobFailed: true, explanation });
  }
  signal.addEventListener('abort', say);
  return {
    keep: (found: Explanation): void => {
      explanation = found;
      say();
    },
    /** Whether they were shown. From now on they are not. */
    close: (): boolean => {
      if (state === 'open') state = 'closed';
      return state === 'said';
    },
  };
}
