import { startGroup } from './together.ts';
import { inPhase, type World } from './world.ts';

type Results<Needs extends readonly unknown[]> = { -readonly [Index in keyof Needs]: Awaited<Needs[Index]> };

export interface Flow {
  /** Starts the work as a phase once all that it needs is there. The result is what later steps name as a need. */
  step: <const Needs extends readonly unknown[], T>(
    title: string,
    needs: Needs,
    work: (world: World, ...results: Results<Needs>) => Promise<T>,
  ) => Promise<T>;
  /** Runs beside the steps, and can only fail the flow. It is stopped when they have ended. */
  watch: (needs: readonly unknown[], work: (world: World) => Promise<unknown>) => void;
  /** Waits for every step. The first failure stops the others, and is thrown once they have ended. */
  finish: () => Promise<void>;
}

/** Steps that overlap as far as their needs allow. */
export function startFlow(world: World): Flow {
  const group = startGroup(world);
  const ends: Promise<unknown>[] = [];
  const over = new AbortController();
  const watches: Promise<unknown>[] = [];
  return {
    step(title, needs, work) {
      const result = Promise.all(needs).then((results) => {
        group.world.signal.throwIfAborted();
        return inPhase(group.world, title, (world) => work(world, ...results));
      });
      ends.push(group.settle(result));
      return result;
    },
    watch(needs, work) {
      const signal = AbortSignal.any([group.world.signal, over.signal]);
      const watching = Promise.all(needs).then(() => work({ ...world, signal }));
      const failure = watching.catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
      watches.push(group.settle(failure));
    },
    async finish() {
      await Promise.all(ends);
      over.abort();
      await Promise.all(watches);
      group.throwFirstFailure();
    },
  };
}
