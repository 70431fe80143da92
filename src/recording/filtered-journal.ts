import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { mapTexts } from '../credentials/plain-data.ts';
import { serviceHostKeeper } from '../credentials/service-hosts.ts';
import type { SourceEntry } from './entry.ts';
import type { JournalWriter } from './journal.ts';
import type { Scope } from './source.ts';

/** After this, entries are written with the values that are known. What reads the journal filters it again. */
const learningDeadline = 2000;

/** Each batch costs a list of the Secrets' metadata, so batches come less often where that is slow. */
const pauseAfter = (took: number): number => Math.min(Math.max(250, 10 * took), 2000);

export interface FilteredJournal {
  add(entry: SourceEntry): void;
  /** Resolves once all that was added until now is written. */
  flush(): Promise<void>;
}

/** An event can overtake the Secret that it quotes, since they come on different watches. So entries wait for those. */
export function filteredJournal(
  journal: Pick<JournalWriter, 'add'>,
  { filter, learnSecrets }: Pick<Scope, 'filter' | 'learnSecrets'>,
): FilteredJournal {
  const waiting: SourceEntry[] = [];
  const keepHosts = serviceHostKeeper();
  const inTurn = pLimit(1);
  const flush = () =>
    inTurn(async () => {
      const batch = waiting.splice(0);
      if (batch.length > 0) await learnSecrets(AbortSignal.timeout(learningDeadline)).catch(() => undefined);
      for (const entry of keepHosts(batch, mapTexts(batch, filter))) journal.add(entry);
    });

  let isDraining = false;
  async function drain(): Promise<void> {
    isDraining = true;
    while (waiting.length > 0) {
      const began = performance.now();
      await flush();
      await sleep(pauseAfter(performance.now() - began));
    }
    isDraining = false;
  }
  return {
    flush,
    add(entry) {
      // A source may go on changing its data.
      waiting.push(structuredClone(entry));
      if (!isDraining) void drain();
    },
  };
}
