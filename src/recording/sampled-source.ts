import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Api } from '../kube/api.ts';
import type { Source } from './source.ts';

export interface Sampling<Data> extends Omit<Source<Data>, 'open'> {
  /** The pause between samples. Without it, one is taken only when the guards are judged. */
  every?: number;
  /** A cheap read that can spare a costly sample. One is always taken when the guards are judged. */
  isDue?: (api: Api, signal: AbortSignal) => Promise<boolean>;
  /** All that there is now, by key. */
  sample: (api: Api, signal: AbortSignal) => Promise<Map<string, Data>>;
}

/** A source for what cannot be watched. */
export function sampledSource<Data>({ every, isDue, sample, ...about }: Sampling<Data>): Source<Data> {
  return {
    ...about,
    open(api, notes) {
      // A slow sample must not be noted after a newer one.
      const inTurn = pLimit(1);
      const catchUp = (signal: AbortSignal) => inTurn(async () => notes.all(await sample(api, signal)));
      return {
        catchUp,
        async follow(signal) {
          while (every !== undefined && !signal.aborted) {
            try {
              if (!isDue || (await isDue(api, signal))) await catchUp(signal);
              notes.readable();
            } catch (error) {
              notes.unreadable(error);
            }
            await sleep(every, undefined, { signal }).catch(() => undefined);
          }
        },
      };
    },
  };
}
