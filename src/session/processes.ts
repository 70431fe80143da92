import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** A pid alone can come to mean another process; with its start time it cannot. */
export interface ProcessId {
  pid: number;
  started: string;
}

export interface RunningProcess {
  pid: number;
  group: number;
  /** The environment that it started with, as one text. Empty where it may not be read. */
  environment: string;
}

export const isRunning = (id: ProcessId): boolean => identify(id.pid)?.started === id.started;

export function identify(pid: number): ProcessId | undefined {
  const started = isLinux ? linuxStatus(pid)?.started : ps('-o', 'lstart=', '-p', String(pid));
  return started ? { pid, started } : undefined;
}

/** Without the dead, which stay listed where nothing reaps orphans, as in many containers. */
export function listProcesses(): RunningProcess[] {
  if (!isLinux) {
    const rows = ps('-A', '-E', '-ww', '-o', 'pid=,pgid=,state=,command=').matchAll(/^ *(\d+) +(\d+) +[^Z ]\S* (.*)/gm);
    return [...rows].map(([, pid, group, environment = '']) => ({
      pid: Number(pid),
      group: Number(group),
      environment,
    }));
  }
  return readdirSync('/proc').flatMap((entry) => {
    const status = /^\d+$/.test(entry) ? linuxStatus(Number(entry)) : undefined;
    if (!status) return [];
    const environment = ifReadable(() => readFileSync(`/proc/${entry}/environ`, 'latin1')) ?? '';
    return { pid: Number(entry), group: status.group, environment };
  });
}

/** Outlives the folder. Runners in containers of their own have the same paths, and may share a Docker. */
export const folderIdentity = (folder: string, ...more: (string | undefined)[]): string =>
  hash('sha256', JSON.stringify([folder, ifReadable(() => readlinkSync('/proc/self/ns/mnt')), ...more])).slice(0, 16);

const isLinux = process.platform === 'linux';

// https://man7.org/linux/man-pages/man5/proc_pid_stat.5.html; the name in brackets may hold spaces.
function linuxStatus(pid: number): { group: number; started: string | undefined } | undefined {
  const stat = ifReadable(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields && fields[0] !== 'Z' ? { group: Number(fields[2]), started: fields[19] } : undefined;
}

const ps = (...args: string[]): string =>
  ifReadable(() =>
    execFileSync('/bin/ps', args, { encoding: 'utf8', env: { TZ: 'UTC' }, maxBuffer: Infinity }).trim(),
  ) ?? '';

/** A process may be another user's, or end while it is looked at. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
