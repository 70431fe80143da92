import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { DeadlineError, NotYet, poll } from '../../src/base/poll.ts';
import { containersOf, docker } from './docker.ts';
import type { Sandbox } from './sandbox.ts';

export const nothing = { containers: [], volumes: [], processes: [], sessions: [] };

/** Call it before the run. What it returns lists all that the run has left on the machine, to compare with `nothing`. */
export async function watchForRemains(sandbox: Sandbox, clusterName: string) {
  const before = await volumes();
  const sessions = join(sandbox.folder, 'state/sessions');
  return async () => ({
    containers: await containersOf(clusterName),
    processes: await processesFor(sandbox, clusterName),
    sessions: existsSync(sessions) ? readdirSync(sessions) : [],
    volumes: await abandoned((await volumes()).filter((volume) => !before.includes(volume))),
  });
}

export const processesFor = async ({ folder }: Sandbox, clusterName: string): Promise<string[]> =>
  (await execa('ps', ['-A', '-ww', '-o', 'args='], { lines: true })).stdout.filter(
    (command) => command.includes(folder) || command.includes(`${clusterName}-control-plane`),
  );

const volumes = async (...flags: string[]) =>
  (await docker(['volume', 'ls', '--quiet', ...flags])).split('\n').filter(Boolean);

/** A volume does not say whose it is. Those of a test that runs meanwhile are in use, or gone once its start ends. */
async function abandoned(suspects: string[]): Promise<string[]> {
  let left = suspects;
  await poll({ within: 120_000, every: 1000, signal: new AbortController().signal }, async () => {
    left = (await volumes('--filter=dangling=true')).filter((volume) => left.includes(volume));
    if (left.length > 0) throw new NotYet();
  }).catch((error: unknown) => {
    if (!(error instanceof DeadlineError)) throw error;
  });
  return left;
}
