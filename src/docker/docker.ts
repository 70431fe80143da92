import { ExitError, run, runToExit, type Exit, type RunOptions } from '../base/process.ts';
import type { World } from '../base/world.ts';

/** On what kindguard itself makes in Docker, with the session's id. */
export const sessionLabel = 'kindguard.session';

export const docker = (world: World, args: string[], options?: RunOptions): Promise<string> =>
  run(world, 'docker', args, options);

/** The IDs or names that a listing such as `docker ps` gives for what has the label. */
export async function listByLabel(world: World, listing: string[], label: string, value: string): Promise<string[]> {
  const listed = await docker(world, [...listing, '--quiet', `--filter=label=${label}=${value}`]);
  return listed.split('\n').filter(Boolean);
}

/** Runs a program in a node and returns its stdout. Throws unless it exits with 0. */
export async function onNode(world: World, node: string, command: string[], options?: RunOptions): Promise<string> {
  const exit = await onNodeToExit(world, node, command, options);
  if (exit.code !== 0) throw new ExitError('docker exec', exit);
  return exit.stdout;
}

/**
 * Returns any exit code. `docker exec` exits with 1 when the node is gone, so 1 says nothing about the command:
 * let the command print what it found.
 */
export function onNodeToExit(world: World, node: string, command: string[], options: RunOptions = {}): Promise<Exit> {
  const flags = options.input === undefined ? [] : ['--interactive'];
  return runToExit(world, 'docker', ['exec', ...flags, node, ...command], options);
}

/** A fixed script for `onNode`. Values reach it as "$1", "$2" and so on, never as part of its text. */
export const shell = (script: string, ...values: string[]): string[] => ['bash', '-euc', script, 'bash', ...values];

/** Gives the script "$snapshotter": that of the CRI, which is not overlayfs on every host, and which `ctr` does not look up. */
export const withSnapshotter = (script: string): string => String.raw`
  snapshotter=$(sed -n 's/^ *snapshotter = .\(.*\).$/\1/p' /etc/containerd/config.toml | head -n 1)
  [[ $snapshotter ]] || snapshotter=overlayfs
  ${script}`;
