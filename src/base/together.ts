import type { World } from './world.ts';

type Task<T = unknown> = (world: World) => Promise<T>;
type Results<Tasks extends readonly Task[]> = { -readonly [Index in keyof Tasks]: Awaited<ReturnType<Tasks[Index]>> };

/** Runs the tasks side by side. The first failure stops the others, and is thrown once all of them have ended. */
export async function together<const Tasks extends readonly Task[]>(
  world: World,
  tasks: Tasks,
): Promise<Results<Tasks>> {
  const failed = new AbortController();
  const shared = { ...world, signal: AbortSignal.any([world.signal, failed.signal]) };
  const errors: unknown[] = [];
  const results = await Promise.all(
    tasks.map((task) =>
      task(shared).catch((error: unknown) => {
        errors.push(error);
        failed.abort(new Error('another step failed'));
      }),
    ),
  );
  if (errors.length > 0) throw errors[0];
  return results as Results<Tasks>;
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
