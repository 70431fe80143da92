import { inPhase, type World } from './world.ts';

type Results<Needs extends readonly unknown[]> = { -readonly [Index in keyof Needs]: Awaited<Needs[Index]> };

export interface Flow {
  /** Starts the work as a phase once all that it needs is there. The result is what later steps name as a need. */
  step: <const Needs extends readonly unknown[], T>(
    title: string,
    needs: Needs,
    work: (world: World, ...results: Results<Needs>) => Promise<T>,
  ) => Promise<T>;
  /** Waits for every step. The first failure stops the others, and is thrown once they have ended. */
  finish: () => Promise<void>;
}

/** Steps that overlap as far as their needs allow. */
export function startFlow(world: World): Flow {
  const failed = new AbortController();
  const shared = { ...world, signal: AbortSignal.any([world.signal, failed.signal]) };
  const ends: Promise<unknown>[] = [];
  const errors: unknown[] = [];
  return {
    step(title, needs, work) {
      const result = Promise.all(needs).then((results) => {
        shared.signal.throwIfAborted();
        return inPhase(shared, title, (world) => work(world, ...results));
      });
      ends.push(
        result.catch((error: unknown) => {
          errors.push(error);
          failed.abort(new Error('another step failed'));
        }),
      );
      return result;
    },
    async finish() {
      await Promise.all(ends);
      if (errors.length > 0) throw errors[0];
    },
  };
}
