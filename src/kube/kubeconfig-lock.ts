import { lstatSync, rmSync, writeFileSync } from 'node:fs';
import { codeOf } from '../base/errors.ts';
import { withLock } from '../base/files.ts';
import { NotYet, poll } from '../base/poll.ts';
import type { World } from '../base/world.ts';

// kubectl and kind hold it for milliseconds. It names no holder, so only its age says that one was killed.
const staleAfter = 5000;

/**
 * Takes the lock that client-go takes: an empty file beside the kubeconfig, made exclusively. kubectl fails at once
 * while it is there, so the change is synchronous.
 * https://github.com/kubernetes/client-go/blob/master/tools/clientcmd/loader.go, `lockFile`
 */
export async function withKubeconfigLock({ signal }: World, file: string, change: () => void): Promise<void> {
  const lock = `${file}.lock`;
  let seen: { stamp?: string; since: number } | undefined;

  async function breakIfStale(): Promise<void> {
    const { stamp, age = 0 } = look(lock);
    if (!seen || seen.stamp !== stamp) seen = { stamp, since: performance.now() };
    // Its time may lie in the future, as that of a file server may.
    if (Math.max(age, performance.now() - seen.since) < staleAfter) return;
    // Of two of us who find it stale, the second must not remove the lock that the first has taken since.
    await withLock(lock, () => {
      if (look(lock).stamp === stamp) rmSync(lock, { force: true });
    });
  }

  const isFatal = (error: unknown) => !(error instanceof NotYet);
  await poll({ within: 4 * staleAfter, every: 20, signal, isFatal }, async () => {
    if (!tryToTake(lock)) {
      await breakIfStale();
      throw new NotYet(`other programs keep taking ${lock}. Stop them, or name another kubeconfig.`);
    }
    try {
      change();
    } finally {
      rmSync(lock, { force: true });
    }
  });
}

function tryToTake(lock: string): boolean {
  try {
    writeFileSync(lock, '', { flag: 'wx', mode: 0 });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

function look(lock: string): { stamp?: string; age?: number } {
  const stats = lstatSync(lock, { throwIfNoEntry: false });
  return stats ? { stamp: `${stats.ino} ${stats.mtimeMs}`, age: Date.now() - stats.mtimeMs } : {};
}
