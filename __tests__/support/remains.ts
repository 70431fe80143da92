import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { containersOf, docker } from './docker.ts';
import type { Sandbox } from './sandbox.ts';

export const nothing = { containers: [], volumes: [], processes: [], sessions: [] };

/** Call it before the run. What it returns lists all that the run has left on the machine, to compare with `nothing`. */
export async function watchForRemains(sandbox: Sandbox, clusterName: string) {
  const volumes = async () => (await docker(['volume', 'ls', '--quiet'])).split('\n').filter(Boolean);
  const before = await volumes();
  const sessions = join(sandbox.folder, 'state/sessions');
  return async () => ({
    containers: await containersOf(clusterName),
    volumes: (await volumes()).filter((volume) => !before.includes(volume)),
    processes: (await execa('ps', ['-A', '-ww', '-o', 'args='], { lines: true })).stdout.filter(
      (command) => command.includes(sandbox.folder) || command.includes(`${clusterName}-control-plane`),
    ),
    sessions: existsSync(sessions) ? readdirSync(sessions) : [],
  });
}
