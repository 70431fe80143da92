import { mebibyte } from '../../base/user-file.ts';
import type { RunLog } from './run-log.ts';
import type { Run } from './runs.ts';

/** In bytes of the journal, whose part for causes this source shares with others. */
export const logBudget = { ample: 8 * mebibyte, all: 30 * mebibyte };

interface Written {
  at: number;
  /** How often it was written for a new error. */
  times: number;
  counts: Run['digest']['counts'];
  hadEnded: boolean;
}

/** Decides when a run is worth another entry in the journal. */
export class Writing {
  readonly #written = new WeakMap<Run, Written>();
  #spent = 0;

  get isSpent(): boolean {
    return this.#spent >= logBudget.all;
  }

  /** `isAsked`: somebody is about to read the journal. */
  isDue(run: Run, now: number, { isAsked, isHealthy }: { isAsked: boolean; isHealthy: boolean }): boolean {
    const { counts } = run.digest;
    const last = this.#written.get(run);
    const hasGrown = (count: keyof typeof counts) => counts[count] > (last?.counts[count] ?? 0);
    if (run.isReadOut && !last?.hadEnded) return true;
    if (!last) return isAsked ? run.wasFound : hasGrown('failures');
    const age = now - last.at;
    if (isAsked) {
      // A job may ask after each of a thousand tests. The more of the budget has gone, the older an answer may be.
      const patience = Math.max(0, this.#spent - logBudget.ample) / 100;
      if (hasGrown('failures') || (hasGrown('statements') && !isHealthy)) return age >= patience;
      return hasGrown('statements') && age >= 60_000 + 10 * patience;
    }
    if (run.hasEnded && !run.isFileOpen) return hasGrown('statements');
    return hasGrown('kindsOfFailure') && age >= 2000 * 3 ** last.times;
  }

  note(run: Run, log: RunLog, now: number, isAsked: boolean): void {
    const times = (this.#written.get(run)?.times ?? 0) + (isAsked ? 0 : 1);
    this.#written.set(run, { at: now, times, counts: { ...run.digest.counts }, hadEnded: run.isReadOut });
    this.#spent += Buffer.byteLength(JSON.stringify(log));
  }
}
