import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, constants, openSync, read, rmSync, write } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isatty } from 'node:tty';
import { promisify } from 'node:util';
import { codeOf } from '../../base/errors.ts';

const [readFrom, writeTo] = [promisify(read), promisify(write)];

/** Stands between a command and one of our own outputs, and is of the same sort: a terminal, or else a pipe. */
export interface Channel {
  /** For the command to write to. */
  descriptor: number;
  /** Call it when the command has ended. It returns when all that was written until then has been passed on. */
  finish(): Promise<void>;
}

/** Undefined where none can be made. `folder` is only borrowed for a moment. */
export async function openChannel(
  target: number,
  folder: string,
  onData: (chunk: Buffer) => void,
): Promise<Channel | undefined> {
  let ends: Ends;
  try {
    ends = openPipe(folder);
    if (isatty(target)) ends = await behindTerminal(ends, target);
  } catch {
    return undefined;
  }
  const { reading, writing } = ends;

  // A child in the background may hold the other end for ever, so the command's output ends at a mark of our own.
  let endMark: Buffer | undefined;
  async function passOn(): Promise<boolean> {
    const buffer = Buffer.allocUnsafe(64 * 1024);
    let held = Buffer.alloc(0);
    for (;;) {
      const { bytesRead } = await readFrom(reading, buffer, 0, buffer.length, null);
      const data = Buffer.concat([held, buffer.subarray(0, bytesRead)]);
      const markAt = endMark ? data.indexOf(endMark) : -1;
      const isLast = markAt >= 0 || bytesRead === 0;
      const own = markAt >= 0 ? markAt : isLast ? data.length : Math.max(0, data.length - (endMark?.length ?? 0));
      held = data.subarray(markAt >= 0 ? own + (endMark?.length ?? 0) : own);
      const passed = writeAll(target, isLast ? Buffer.concat([data.subarray(0, own), held]) : data.subarray(0, own));
      onData(data.subarray(0, own));
      if (!(await passed)) return false;
      if (isLast) return true;
    }
  }
  const passing = passOn().then((isOpen) => {
    // Our reader has gone, as `head` does. The command is to find that out as it would without us.
    if (!isOpen) closeSync(reading);
    return isOpen;
  });

  return {
    descriptor: writing,
    async finish() {
      endMark = Buffer.from(randomUUID().replaceAll('-', ''));
      const [isOpen] = await Promise.all([passing, writeAll(writing, endMark)]);
      closeSync(writing);
      // With no reader, such a child would die at its next line, as a port-forward does in a later step.
      if (isOpen) leaveRunning('cat', [], [reading, target, 'ignore']);
    },
  };
}

interface Ends {
  reading: number;
  writing: number;
}

/** What Node calls a pipe is a socket, which a script cannot open as /dev/stderr. */
function openPipe(folder: string): Ends {
  const path = join(folder, `pipe-${randomUUID()}`);
  execFileSync('mkfifo', ['-m', '600', path], { stdio: 'ignore', env: systemPath });
  // Opening one end waits for the other, unless both are open already.
  const both = openSync(path, 'r+');
  const ends = { reading: openSync(path, 'r'), writing: openSync(path, constants.O_WRONLY) };
  closeSync(both);
  rmSync(path);
  return ends;
}

const systemPath = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` };

/**
 * Node cannot make a terminal, so util-linux's `script` makes one and copies it to the pipe. The command is not run in
 * it, and so keeps its stdin, its process group and its controlling terminal. It lasts while anything writes to it.
 */
async function behindTerminal({ reading, writing }: Ends, target: number): Promise<Ends> {
  const size = execFileSync('stty', ['size'], { stdio: [target, 'pipe', 'ignore'], env: systemPath, encoding: 'utf8' });
  const [rows, columns] = size.split(' ').map(Number);
  const holder = [
    `t=$(tty) && stty -opost -echo rows ${rows ?? 0} cols ${columns ?? 0} && echo "$t" || exit`,
    'exec >/dev/null 2>&1',
    'read -r _',
    'while ls -l /proc/[0-9]*/fd/[12] | grep -q " $t$"; do sleep 1; done',
  ].join('\n');
  // Its stdin ends when we do.
  leaveRunning('script', ['-qfc', holder, '/dev/null'], ['pipe', writing, 'ignore']);
  closeSync(writing);
  const buffer = Buffer.alloc(256);
  const { bytesRead } = await readFrom(reading, buffer, 0, buffer.length, null);
  const [, path] = /^(\/dev\/pts\/\d+)\n$/.exec(buffer.toString('utf8', 0, bytesRead)) ?? [];
  if (!path) throw new Error('no terminal can be made');
  return { reading, writing: openSync(path, constants.O_RDWR | constants.O_NOCTTY) };
}

function leaveRunning(program: string, args: string[], stdio: (number | 'pipe' | 'ignore')[]): void {
  spawn(program, args, { stdio, detached: true, cwd: '/', env: { ...systemPath, SHELL: '/bin/sh' } })
    .on('error', () => undefined)
    .unref();
}

/** Not through process.stdout, which would make a pipe that we share with others non-blocking. */
async function writeAll(descriptor: number, data: Buffer): Promise<boolean> {
  for (let offset = 0; offset < data.length;) {
    try {
      offset += (await writeTo(descriptor, data, offset)).bytesWritten;
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') return false;
      await sleep(2);
    }
  }
  return true;
}
