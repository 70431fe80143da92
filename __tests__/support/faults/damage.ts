import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { markerMount } from '../../../src/docker/owner.ts';
import type { FakeHost } from './fake-host.ts';
import { kubeconfigOf, nodeLabels } from './fake-kind.ts';
import type { Job } from './job.ts';

/** What a careless step or a full disk does to a file. */
export const damages = {
  missing: (file: string) => rmSync(file),
  empty: (file: string) => truncateSync(file),
  cut: (file: string) => truncateSync(file, Math.floor(statSync(file).size / 2)),
  rubbish: (file: string) => writeFileSync(file, createHash('shake256', { outputLength: 3000 }).digest()),
};

export type Damage = keyof typeof damages;

export const sessionFolder = ({ sandbox }: Job, name = 'kind'): string => join(sandbox.folder, 'state/sessions', name);

export const filesUnder = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) => statSync(join(folder, path)).isFile());

export function damageAll(folder: string, damage: Damage): void {
  for (const file of filesUnder(folder)) damages[damage](join(folder, file));
}

/** As `rm -rf "$RUNNER_TEMP"/*` does on a runner, where the state folder is in there. */
export function emptyRunnerTemp({ sandbox }: Job): void {
  const inTemp = readdirSync(join(sandbox.folder, 'runner')).map((name) => join('runner', name));
  for (const path of ['state', ...inTemp]) rmSync(join(sandbox.folder, path), { recursive: true, force: true });
}

/** Clusters of plain kind and of another state folder. Returns all that the host then has. */
export function addNeighbours(host: FakeHost): Promise<string[]> {
  host.addCluster('plain');
  const { containerPath } = markerMount({ sessionId: '0123456789ab', host: hostname(), home: 'f'.repeat(16) });
  host.docker.addContainer('elsewhere-control-plane', nodeLabels('elsewhere', 'control-plane'), [containerPath]);
  return host.contents();
}

/** A kubeconfig with a context of the user's own. */
export function usersKubeconfig({ sandbox }: Job) {
  const path = sandbox.write('kubeconfig', kubeconfigOf('production', 'https://production.test'));
  const read = (): unknown => parse(readFileSync(path, 'utf8'));
  return { path, read, before: read() };
}
