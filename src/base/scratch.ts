import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from './world.ts';

/** On a runner it is inside the job's own folder, which is emptied even if this process is killed. */
export const temporaryFolder = (env: Environment, purpose: string): Promise<string> =>
  mkdtemp(join(env.RUNNER_TEMP || env.TMPDIR || tmpdir(), `kindguard-${purpose}-`));

export async function withScratchFolder<T>(env: Environment, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await temporaryFolder(env, 'scratch');
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
