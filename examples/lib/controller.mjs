import { setTimeout as sleep } from 'node:timers/promises';
import { watch } from './kubernetes.mjs';

const retryAfter = 1000;

/** Runs `reconcile` whenever something under the paths changes, one run at a time, and again after it throws. */
export async function reconcileOnChange(paths, reconcile) {
  let changed = Promise.withResolvers();
  for (const path of paths) keepWatching(path, () => changed.resolve());
  for (;;) {
    await changed.promise;
    changed = Promise.withResolvers();
    try {
      await reconcile();
    } catch (error) {
      console.error(error.message);
      setTimeout(() => changed.resolve(), retryAfter);
    }
  }
}

async function keepWatching(path, onChange) {
  for (;;) {
    await watch(path, onChange).catch((error) => console.error(`watching ${path}: ${error.message}`));
    await sleep(retryAfter);
  }
}

/** A container's first process ignores SIGTERM unless it handles it, and every rollout would wait for the kill. */
export function exitOnSigterm() {
  process.on('SIGTERM', () => process.exit());
}
