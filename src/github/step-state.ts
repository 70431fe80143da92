import { hash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { saveState } from '@actions/core';
import { readJson, writeJson } from '../base/files.ts';
import { NotYet, poll } from '../base/poll.ts';
import { inPhase, uncancellable, type Environment, type World } from '../base/world.ts';
import { identify, isRunning, type ProcessId } from '../session/processes.ts';

// The runner takes a step's state when its process has ended. For a background step that it cancels it waits only 7.5 s,
// and one inside a composite action it does not even signal (BackgroundStepCoordinator.cs). The post step then begins
// with no state, beside the main step. So the state is also kept in a file, with the process that writes it.

const names = ['inputs', 'cluster_name', 'session'] as const;

/** What the main step tells its post step. The runner's inputs may be others by then. */
export type StepState = Partial<Record<(typeof names)[number], string>>;

interface Copy {
  main?: ProcessId;
  state?: StepState;
}

const grace = 4000;

/** For the main step, before it makes anything. Gives the function that saves more. */
export function beginState(env: Environment, first: StepState): (more: StepState) => void {
  const copy = { main: identify(process.pid), state: {} };
  const save = (more: StepState) => {
    for (const [name, value] of Object.entries(more)) saveState(name, value);
    Object.assign(copy.state, more);
    withCopy(env, (file) => writeJson(file, copy));
  };
  save(first);
  return save;
}

/** For the post step. The main step has ended when this returns. */
export async function takeState(world: World): Promise<StepState> {
  const { env } = world;
  const given = names.flatMap((name) => (env[`STATE_${name}`] ? [[name, env[`STATE_${name}`]] as const] : []));
  const state = given.length > 0 ? Object.fromEntries(given) : await stateFromCopy(world);
  withCopy(env, rmSync);
  return state;
}

async function stateFromCopy(world: World): Promise<StepState> {
  const read = () => withCopy(world.env, readJson) as Copy | undefined;
  const main = read()?.main;
  if (main && isRunning(main)) {
    await inPhase(uncancellable(world), 'Stop the main step', (world) =>
      end(world, main, 'SIGTERM')
        .catch(() => end(world, main, 'SIGKILL'))
        // The cluster is deleted even beside a process that cannot die.
        .catch(() => undefined),
    );
  }
  return read()?.state ?? {};
}

async function end({ signal }: World, main: ProcessId, name: NodeJS.Signals): Promise<void> {
  if (isRunning(main)) process.kill(main.pid, name);
  await poll({ within: grace, every: 20, signal }, () =>
    isRunning(main) ? Promise.reject(new NotYet('the main step is still running')) : Promise.resolve(),
  );
}

/**
 * Uses inside one composite action share the step's name, and so the file. It is the latest one's, whose post step comes
 * first. A job may empty its temporary folder or fill its disk, and the runner's own state serves then.
 */
function withCopy<T>({ RUNNER_TEMP: folder, GITHUB_ACTION: step = '' }: Environment, use: (file: string) => T) {
  try {
    return folder ? use(join(folder, `kindguard-step-${hash('sha256', step).slice(0, 16)}.json`)) : undefined;
  } catch {
    return undefined;
  }
}
