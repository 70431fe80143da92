import { formatDuration } from '../base/time.ts';
import type { World } from '../base/world.ts';

const interval = 5000;

/** Logs how far the work is, every few seconds. A short transfer says nothing. */
export async function withProgress<T>({ log }: World, howFar: () => string, work: () => Promise<T>): Promise<T> {
  const start = performance.now();
  const timer = setInterval(() => log.info(`${howFar()} (${formatDuration(performance.now() - start)})`), interval);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
