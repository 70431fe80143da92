import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { closeSync, existsSync, openSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { once } from 'node:events';
import { join } from 'node:path';
import { codeOf } from '../base/errors.ts';
import { readJson, writeJson } from '../base/files.ts';
import { NotYet, poll } from '../base/poll.ts';
import type { World } from '../base/world.ts';

/** A pid alone can come to mean another process; with its start time it cannot. */
export interface ProcessId {
  pid: number;
  started: string;
}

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
  const child = spawn(program, args, { env: world.env, detached: true, stdio: ['ignore', output, output] });
  closeSync(output);
  if (child.pid !== undefined)
    writeJson(recordOf(folder, name), identify(child.pid) ?? { pid: child.pid, started: '' });
  await once(child, 'spawn');
  child.unref();
  return child;
}

export function backgroundNames(folder: string): string[] {
  return readdirSync(folder).flatMap((file) => /^(.+)\.process$/.exec(file)?.[1] ?? []);
}

export function isBackgroundRunning(folder: string, name: string): boolean {
  const id = recorded(folder, name);
  return id !== undefined && isRunning(id);
}

/** Signals the program alone, and not what it started. */
export function signalBackground(folder: string, name: string, signal: NodeJS.Signals): void {
  const id = recorded(folder, name);
  if (id && isRunning(id)) send(id.pid, signal);
}

/** Whether the program, or anything that it started, is still there. */
export function isGroupRunning(folder: string, name: string): boolean {
  const group = groupOf(folder, name);
  if (group === undefined) return false;
  // Where nothing reaps orphans, as in many containers, the dead still answer a signal.
  if (process.platform !== 'linux') return send(-group, 0);
  return readdirSync('/proc').some((entry) => /^\d+$/.test(entry) && linuxStatus(Number(entry))?.group === group);
}

/** Ends the program and all that it started: SIGTERM, and SIGKILL for what is left after the grace. */
export async function stopBackground(world: World, folder: string, name: string, grace = 3000): Promise<void> {
  const group = groupOf(folder, name);
  if (group !== undefined) {
    const ended = (within: number) =>
      poll({ within, every: 20, signal: world.signal }, () =>
        isGroupRunning(folder, name)
          ? Promise.reject(new NotYet(`${name} (pid ${group}) is still running`))
          : Promise.resolve(),
      );
    send(-group, 'SIGTERM');
    await ended(grace).catch(() => {
      send(-group, 'SIGKILL');
      return ended(5000);
    });
  }
  rmSync(recordOf(folder, name), { force: true });
}

export const isRunning = (id: ProcessId): boolean => identify(id.pid)?.started === id.started;

export function identify(pid: number): ProcessId | undefined {
  const started = process.platform === 'linux' ? linuxStatus(pid)?.started : startedByPs(pid);
  return started ? { pid, started } : undefined;
}

function recorded(folder: string, name: string): ProcessId | undefined {
  const record = recordOf(folder, name);
  return existsSync(record) ? (readJson(record) as ProcessId) : undefined;
}

// The kernel reuses no pid while a group has that number, so a group without its leader is still ours.
function groupOf(folder: string, name: string): number | undefined {
  const id = recorded(folder, name);
  if (!id) return undefined;
  const now = identify(id.pid);
  return now === undefined || now.started === id.started ? id.pid : undefined;
}

function send(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch (error) {
    if (codeOf(error) === 'ESRCH' || codeOf(error) === 'EPERM') return false;
    throw error;
  }
}

// https://man7.org/linux/man-pages/man5/proc_pid_stat.5.html; the name in brackets may hold spaces.
function linuxStatus(pid: number): { group: number; started: string | undefined } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : { group: Number(fields[2]), started: fields[19] };
  } catch {
    return undefined;
  }
}

function startedByPs(pid: number): string | undefined {
  try {
    return execFileSync('/bin/ps', ['-o', 'lstart=', '-p', String(pid)], {
      encoding: 'utf8',
      env: { TZ: 'UTC' },
    }).trim();
  } catch {
    return undefined;
  }
}
