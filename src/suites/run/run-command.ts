import { spawn, type ChildProcess } from 'node:child_process';
import { hash } from 'node:crypto';
import { fstatSync, writeSync } from 'node:fs';
import { basename } from 'node:path';
import { codeOf, messageOf } from '../../base/errors.ts';
import { inert } from '../../report/inert.ts';
import { LastError } from '../output/last-error.ts';
import { lineSplitter } from '../output/lines.ts';
import { OutputReader } from '../output/output-reader.ts';
import { beginning } from '../sighting.ts';
import { asMessage, withoutColours } from '../text.ts';
import { openChannel } from './channel.ts';
import { RunLog } from './run-log.ts';
import { dieOf, passOnSignals } from './signals.ts';

export interface Ending {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** Why it did not start. */
  problem?: string;
}

/** Runs the command in this process's place, notes its tests in each of the sessions, and ends as it ended. */
export async function runCommand(words: string[], sessionFolders: string[]): Promise<never> {
  const command = beginning(nameOf(words), Date.now(), 'command');
  command.argumentsHash = hash('sha256', JSON.stringify([process.cwd(), words]));
  const log = new RunLog(sessionFolders);
  log.note(command);
  log.flush();

  const reader = new OutputReader(command.start, (test) => log.note(test));
  const lastError = new LastError();
  async function listen(target: number) {
    const lines = lineSplitter((raw) => {
      const line = withoutColours(raw);
      lastError.add(line, target === 2);
      try {
        reader.line(line, Date.now());
      } catch {
        // A line that we cannot make sense of must not end the user's suite.
      }
    });
    const channel = await openChannel(target, sessionFolders[0] ?? '', (chunk) => {
      lines.add(chunk);
      log.flush();
    });
    return channel && { descriptor: channel.descriptor, finish: () => channel.finish().then(() => lines.end()) };
  }
  // Two channels to one destination would change the order of the lines.
  const targets = !log.isKept ? [] : isSameFile(1, 2) ? [1] : [1, 2];
  const channels = await Promise.all(targets.map(listen));

  let child: ChildProcess | undefined = undefined;
  let stoppedBy: NodeJS.Signals | undefined;
  passOnSignals(
    (signal) => {
      // The command has ended, and whoever reads our output may never take the rest.
      if (!child?.kill(signal)) setTimeout(() => dieOf(signal), 1000);
    },
    (signal) => {
      if (['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'].includes(signal)) stoppedBy = signal;
    },
  );
  const [program = '', ...args] = words;
  const { code, signal, problem } = await new Promise<Ending>((resolve) => {
    child = spawn(program, args, { stdio: [0, channels[0]?.descriptor ?? 1, channels.at(-1)?.descriptor ?? 2] });
    child.on('exit', (code, signal) => resolve({ code, signal }));
    child.on('error', (error) => child?.pid === undefined && resolve(notStarted(program, error)));
  }).catch((error: unknown) => notStarted(program, error));
  const end = Date.now();
  if (problem) writeSync(2, inert(`kindguard run: ${problem}\n`));
  await Promise.all(channels.map(async (channel) => channel?.finish()));

  const stop = code === 0 ? undefined : (signal ?? stoppedBy);
  command.outcome = code === 0 ? 'passed' : stop ? 'interrupted' : 'failed';
  const why = stop ? `it was stopped by ${stop}` : (problem ?? lastError.text ?? `it exited with ${code ?? ''}`);
  log.note(
    Object.assign(command, { end, duration: end - command.start, message: code === 0 ? undefined : asMessage(why) }),
  );
  log.flush();
  return signal ? dieOf(signal) : process.exit(code);
}

/** With the statuses of a shell. */
export const notStarted = (program: string, error: unknown): Ending =>
  codeOf(error) === 'ENOENT'
    ? { code: 127, signal: null, problem: `${program}: command not found` }
    : { code: 126, signal: null, problem: `${program} cannot be run: ${messageOf(error)}` };

/** Only the first plain words, such as `helm upgrade shop`: flags and their values can hold credentials. */
function nameOf([program = '', ...args]: string[]): string {
  const count = [...args, ''].findIndex((word) => !/^[a-z.][\w./-]{0,60}$/.test(word));
  return [basename(program), ...args.slice(0, Math.min(count, 2))].join(' ');
}

function isSameFile(...descriptors: [number, number]): boolean {
  const [one, other] = descriptors.map((descriptor) => fstatSync(descriptor, { bigint: true }));
  return one?.dev === other?.dev && one?.ino === other?.ino;
}
