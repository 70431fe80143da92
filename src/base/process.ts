import { basename, join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { execa } from 'execa';
import { messageOf } from './errors.ts';
import { lastLines } from './text.ts';
import { formatDuration } from './time.ts';
import type { Environment, World } from './world.ts';

export interface RunOptions {
  input?: string | Uint8Array | Readable;
  /** Gets the program's stdout in place of the result. It is not ended. */
  output?: Writable;
  /** Default: one minute. */
  within?: number;
  /** Added to the world's environment. */
  env?: Environment;
  cwd?: string;
}

export interface Exit {
  code: number;
  stdout: string;
  stderr: string;
}

/** A program ran to its end and reported a failure. */
export class ExitError extends Error {
  readonly exit: Exit;

  constructor(command: string, exit: Exit) {
    super(`${command} exited with ${exit.code}: ${lastLines(exit.stderr.trim() || exit.stdout.trim(), 15)}`);
    this.exit = exit;
  }
}

/** The path of another of our programs. The bundle is flat, so every chunk sits beside every entry. */
export const entryPoint = (
  name: 'cli' | 'recorder' | 'uploader' | 'baseline-maker' | 'cache-client' | 'load-balancers',
): string => join(import.meta.dirname, `${name}.mjs`);

/** Runs a program with no shell and returns its stdout. Throws unless it exits with 0. */
export async function run(world: World, program: string, args: string[], options?: RunOptions): Promise<string> {
  const exit = await runToExit(world, program, args, options);
  if (exit.code !== 0) throw new ExitError(describe(program, args), exit);
  return exit.stdout;
}

/** Returns any exit code. Throws only if the program could not start, ran out of time or was stopped. */
export async function runToExit(world: World, program: string, args: string[], options?: RunOptions): Promise<Exit> {
  const { input = '', output, within = 60_000, env, cwd } = options ?? {};
  world.signal.throwIfAborted();
  const subprocess = execa(program, args, {
    input,
    buffer: { stdout: !output },
    cwd,
    env: { ...world.env, ...env },
    extendEnv: false,
    timeout: within,
    cancelSignal: world.signal,
    killSignal: 'SIGKILL',
    killDescendants: true,
    stripFinalNewline: false,
    reject: false,
  });
  if (output) {
    // With nobody reading, the program's end would never be seen.
    output.on('close', () => subprocess.stdout.resume());
    subprocess.stdout.pipe(output, { end: false });
  }
  const result = await subprocess;
  const command = describe(program, args);
  if (result.isCanceled) throw new Error(`${command} was stopped: ${messageOf(world.signal.reason)}`);
  if (result.timedOut) throw new Error(`${command} did not finish in ${formatDuration(within)}`);
  if (result.code === 'ENOENT') throw new Error(`${program} was not found`, { cause: result.cause });
  if (result.isMaxBuffer) throw new Error(`${command} printed more than 100 MB`);
  if (result.exitCode === undefined)
    throw new Error(`${command} ended: ${result.signal ?? result.originalMessage ?? ''}`);
  return { code: result.exitCode, stdout: result.stdout ?? '', stderr: result.stderr };
}

// Only the subcommand: further arguments can be long scripts, or hold a user's secrets.
const describe = (program: string, args: string[]): string =>
  [basename(program), ...args.slice(0, 1).filter((word) => /^[a-z]+$/.test(word))].join(' ');
