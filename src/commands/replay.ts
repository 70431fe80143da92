import { spawn } from 'node:child_process';
import { writeSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivate } from '../base/files.ts';
import { withScratchFolder } from '../base/scratch.ts';
import type { Environment } from '../base/world.ts';
import type { Choice } from '../replay/moment.ts';
import { openReplay } from '../replay/replay.ts';
import { serve } from '../replay/server.ts';
import { inert } from '../report/inert.ts';
import { notStarted, type Ending } from '../suites/run/run-command.ts';
import { dieOf, passOnSignals } from '../suites/run/signals.ts';

/** Only an error of its own has the frame. Otherwise the output and the exit status are the command's. */
export async function run(path: string, words: string[], choice: Choice): Promise<void> {
  let ending: Ending;
  try {
    ending = await replay(process.env, path, words, choice);
  } catch (error) {
    const { runInFrame } = await import('./frame.ts');
    return runInFrame({ command: 'replay', args: [path] }, () => {
      throw error;
    });
  }
  if (ending.problem) say(`kindguard replay: ${ending.problem}`);
  return ending.signal ? dieOf(ending.signal) : process.exit(ending.code);
}

const say = (...lines: string[]) => writeSync(2, inert(`${lines.join('\n')}\n`));

async function replay(env: Environment, path: string, words: string[], choice: Choice): Promise<Ending> {
  const { snapshot, notes } = await openReplay(env, path, choice);
  const kubeconfig = await serve(snapshot);
  return withScratchFolder(env, (folder) => {
    // kubectl would keep a cache for each port in the user's home, and trust it in a later replay.
    const variables = { KUBECONFIG: join(folder, 'kubeconfig'), KUBECACHEDIR: join(folder, 'cache') };
    writePrivate(variables.KUBECONFIG, kubeconfig);
    say(...notes);
    if (words.length === 0) say(`This shell has KUBECONFIG=${variables.KUBECONFIG}. Leave it with "exit".`);
    const [program = env.SHELL || '/bin/sh', ...args] = words;
    return new Promise<Ending>((resolve) => {
      passOnSignals(
        (signal) => child.kill(signal),
        () => undefined,
      );
      const child = spawn(program, args, { stdio: 'inherit', env: { ...env, ...variables } });
      child.on('exit', (code, signal) => resolve({ code, signal }));
      child.on('error', (error) => child.pid === undefined && resolve(notStarted(program, error)));
    });
  });
}
