import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { codeOf } from './errors.ts';
import { seeManual } from './manual.ts';

export const readJson = (path: string): unknown => JSON.parse(readFileSync(path, 'utf8'));

/** Readers never see half a file, even if the writer is killed or the disk is full. Only the user can read it. */
export function writePrivate(path: string, text: string): void {
  try {
    // The library calls write(2) once and ignores its count, so on a full disk it would put a part in the file's place.
    const tmpfileCreated = (draft: string) => writeFileSync(draft, text);
    writeFileAtomic.sync(path, '', { mode: 0o600, fsync: false, tmpfileCreated });
  } catch (error) {
    if (!['ENOSPC', 'EDQUOT', 'EFBIG'].includes(codeOf(error) ?? '')) throw error;
    const remedy = `Free some space. ${seeManual('disk-full')}`;
    throw new Error(`there is no room to write ${path}, which is left as it was. ${remedy}`, { cause: error });
  }
}

export function writeJson(path: string, value: unknown): void {
  writePrivate(path, `${JSON.stringify(value, undefined, 2)}\n`);
}

/** For a log that several processes add to. */
export function appendJsonLines(path: string, values: unknown[]): void {
  appendFileSync(path, values.map((each) => `${JSON.stringify(each)}\n`).join(''), { mode: 0o600 });
}

/** Passes over a line that is damaged, or still being written. */
export function readJsonLines<T>(path: string): T[] {
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
  return lines.flatMap((line) => {
    try {
      return (JSON.parse(line) as T | null) ?? [];
    } catch {
      return [];
    }
  });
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
