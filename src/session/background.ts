import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../base/errors.ts';
import { readJson, writeJson } from '../base/files.ts';
import { NotYet, poll } from '../base/poll.ts';
import type { World } from '../base/world.ts';
import {
  folderIdentity,
  identify,
  isRunning,
  listProcesses,
  type ProcessId,
  type RunningProcess,
} from './processes.ts';

// A program's record can be lost, and says nothing about a group whose leader has died: its number may be another's by
// now. So the program also carries a mark in its environment, which all that it starts inherits.
const markVariable = 'KINDGUARD_PROCESS';

const recordOf = (folder: string, name: string): string => join(folder, `${name}.process`);

export const backgroundLog = (folder: string, name: string): string => join(folder, `${name}.log`);

/**
 * Starts a program that may outlive this one, in a process group of its own, and records it in the folder so that a
 * later process can stop it. Its output goes to a file: holding the step's own pipes would delay the step's end.
 */
export async function startBackground(
  world: World,
  folder: string,
  name: string,
  [program, ...args]: [string, ...string[]],
): Promise<ChildProcess> {
  world.signal.throwIfAborted();
  const output = openSync(backgroundLog(folder, name), 'a', 0o600);
  const env = { ...world.env, [markVariable]: `${folderIdentity(folder)}/${encodeURIComponent(name)}` };
  const child = spawn(program, args, { env, detached: true, stdio: ['ignore', output, output] });
  closeSync(output);
  if (child.pid !== undefined)
    writeJson(recordOf(folder, name), identify(child.pid) ?? { pid: child.pid, started: '' });
  await once(child, 'spawn');
  child.unref();
  return child;
}

/** The same for a program that is started again whenever it ends, for as long as the folder is there. Only its stderr is kept. */
export async function keepRunning(world: World, folder: string, name: string, command: string[]): Promise<void> {
  const loop = 'while [ -d "$0" ]; do "$@" >/dev/null; /bin/sleep 0.5; done';
  await startBackground(world, folder, name, ['/bin/sh', '-c', loop, folder, ...command]);
}

/** Those that are recorded, and those that run. The folder may be gone. */
export function backgroundNames(folder: string): string[] {
  const running = listProcesses().map(namerFor(folder));
  return [...new Set([...recordedNames(folder), ...running])].filter((name) => name !== undefined);
}

export const isBackgroundRunning = (folder: string, name: string): boolean => leadersOf(folder, name).length > 0;

/** Signals the program alone, and not what it started. */
export function signalBackground(folder: string, name: string, signal: NodeJS.Signals): void {
  for (const pid of leadersOf(folder, name)) send(pid, signal);
}

/** Whether the program, or anything that it started, is still there. */
export const isGroupRunning = (folder: string, name: string): boolean => groupsOf(folder, name).length > 0;

/** Ends the program and all that it started: SIGTERM, and SIGKILL for what is left after the grace. */
export async function stopBackground(world: World, folder: string, name: string, grace = 3000): Promise<void> {
  let groups = groupsOf(folder, name);
  const end = (signal: NodeJS.Signals, within: number) => {
    for (const group of groups) send(-group, signal);
    return poll({ within, every: 20, signal: world.signal }, () => {
      // A group that was seen empty is never signalled again.
      const running = new Set(listProcesses().map(({ group }) => group));
      groups = groups.filter((group) => running.has(group));
      if (groups.length > 0) throw new NotYet(`${name} (pid ${groups.join(', ')}) is still running`);
      return Promise.resolve();
    });
  };
  if (groups.length > 0) await end('SIGTERM', grace).catch(() => end('SIGKILL', 5000));
  rmSync(recordOf(folder, name), { force: true, recursive: true });
}

function leadersOf(folder: string, name: string): number[] {
  const id = recorded(folder, name);
  if (id) return isRunning(id) ? [id.pid] : [];
  return membersOf(folder, name).flatMap(({ pid, group }) => (pid === group ? pid : []));
}

function groupsOf(folder: string, name: string): number[] {
  const id = recorded(folder, name);
  const groups = [...(id && isRunning(id) ? [id.pid] : []), ...membersOf(folder, name).map(({ group }) => group)];
  // To kill(2), the groups 0 and 1 mean our own and everybody's.
  return [...new Set(groups)].filter((group) => group > 1);
}

function membersOf(folder: string, name: string): RunningProcess[] {
  const nameOf = namerFor(folder);
  return listProcesses().filter((each) => nameOf(each) === name);
}

/** Says which of the folder's programs a process belongs to. */
function namerFor(folder: string): (process: RunningProcess) => string | undefined {
  const mark = new RegExp(String.raw`\b${markVariable}=${folderIdentity(folder)}/([^\0 ]+)`);
  return ({ environment }) => {
    const marked = mark.exec(environment)?.[1];
    return marked && decodeURIComponent(marked);
  };
}

const recordedNames = (folder: string): string[] =>
  (existsSync(folder) ? readdirSync(folder) : []).flatMap((file) => /^.*(?=\.process$)/s.exec(file) ?? []);

/** A record that is damaged counts as none. */
function recorded(folder: string, name: string): ProcessId | undefined {
  try {
    const { pid, started } = readJson(recordOf(folder, name)) as Record<keyof ProcessId, unknown>;
    return typeof pid === 'number' && pid > 1 && typeof started === 'string' ? { pid, started } : undefined;
  } catch {
    return undefined;
  }
}

function send(target: number, signal: NodeJS.Signals): void {
  try {
    process.kill(target, signal);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH' && codeOf(error) !== 'EPERM') throw error;
  }
}
