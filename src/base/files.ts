import { readFileSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';

export const readJson = (path: string): unknown => JSON.parse(readFileSync(path, 'utf8'));

/** Readers never see half a file, even if the writer is killed. Only the user can read it. */
export function writePrivate(path: string, text: string): void {
  writeFileAtomic.sync(path, text, { mode: 0o600, fsync: false });
}

export function writeJson(path: string, value: unknown): void {
  writePrivate(path, `${JSON.stringify(value, undefined, 2)}\n`);
}

/** For files that several processes change, as parallel Ginkgo workers do. */
export async function withLock<T>(path: string, change: () => T | Promise<T>): Promise<T> {
  // Imported lazily from a bundle, a CommonJS module has only a default export.
  const { default: lockfile } = await import('proper-lockfile');
  // The lock of a process that was killed goes stale soon enough for the post step to get past it.
  const release = await lockfile.lock(path, {
    realpath: false,
    stale: 5000,
    retries: { retries: 200, minTimeout: 10, maxTimeout: 100 },
  });
  try {
    return await change();
  } finally {
    await release();
  }
}
