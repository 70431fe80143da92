import { spawn } from 'node:child_process';
import { constants } from 'node:os';

const passedOn = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'] as const;

/**
 * Calls `send` for each signal that was sent to this process alone. One that was sent to the whole process group, as
 * Ctrl-C is, has reached the command already, and at a second one Ginkgo skips its clean-up. Node is not told which it
 * was, so an idle `cat` in the group shows it: it either answers, or has died of the signal.
 */
export function passOnSignals(
  send: (signal: NodeJS.Signals) => void,
  onSignal: (signal: NodeJS.Signals) => void,
): void {
  let witness = startWitness();
  let turn = Promise.resolve();
  for (const signal of passedOn) {
    process.on(signal, () => {
      onSignal(signal);
      turn = turn.then(async () => {
        const fate = await witness();
        if (fate !== 'alive') witness = startWitness();
        if (fate !== signal) send(signal);
      });
    });
  }
}

function startWitness(): () => Promise<NodeJS.Signals | 'alive' | null> {
  const cat = spawn('/bin/sh', ['-c', 'ulimit -c 0; exec cat'], { stdio: ['pipe', 'pipe', 'ignore'], env: {} });
  const death = new Promise<NodeJS.Signals | null>((resolve) => {
    cat.on('exit', (_, signal) => resolve(signal)).on('error', () => resolve(null));
  });
  cat.stdin.on('error', () => undefined);
  return () => {
    cat.stdin.write('\n');
    return Promise.race([death, new Promise<'alive'>((resolve) => cat.stdout.once('data', () => resolve('alive')))]);
  };
}

/** A shell stops its script only if the command died of the signal; 130 as an exit status is not the same. */
export function dieOf(signal: NodeJS.Signals): never {
  // Taking the last listener away restores the system's default, also for those that Node ignores.
  if (signal !== 'SIGKILL') process.on(signal, () => undefined).removeAllListeners(signal);
  process.kill(process.pid, signal);
  process.exit(128 + constants.signals[signal]);
}
