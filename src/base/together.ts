import type { World } from './world.ts';

type Task<T = unknown> = (world: World) => Promise<T>;
type Results<Tasks extends readonly Task[]> = { -readonly [Index in keyof Tasks]: Awaited<ReturnType<Tasks[Index]>> };

/** Runs the tasks side by side. The first failure stops the others, and is thrown once all of them have ended. */
export async function together<const Tasks extends readonly Task[]>(
  world: World,
  tasks: Tasks,
): Promise<Results<Tasks>> {
  const group = startGroup(world);
  const results = await Promise.all(tasks.map((task) => group.settle(task(group.world))));
  group.throwFirstFailure();
  return results as Results<Tasks>;
}

/** Work that shares a world, whose signal the first failure aborts. */
export function startGroup(world: World) {
  const failed = new AbortController();
  const errors: unknown[] = [];
  return {
    world: { ...world, signal: AbortSignal.any([world.signal, failed.signal]) },
    /** Never rejects. */
    settle: (work: Promise<unknown>): Promise<unknown> =>
      work.catch((error: unknown) => {
        errors.push(error);
        failed.abort(new Error('another step failed'));
      }),
    throwFirstFailure(): void {
      if (errors.length > 0) throw errors[0];
    },
  };
}

export const forEach = <Item, T>(
  world: World,
  items: readonly Item[],
  work: (world: World, item: Item) => Promise<T>,
): Promise<T[]> =>
  together(
    world,
    items.map((item) => (world: World) => work(world, item)),
  );
