import { afterAll } from '@jest/globals';
import { InputError, type Problem } from '../../src/base/errors.ts';
import { silentLog, type Environment, type World } from '../../src/base/world.ts';
import { createSandbox, type Sandbox } from './sandbox.ts';

/** One sandbox for all tests of the file. */
export function useSandbox(): Sandbox {
  const sandbox = createSandbox();
  afterAll(sandbox.remove);
  return sandbox;
}

export const worldWith = (env: Environment): World => ({ env, log: silentLog, signal: new AbortController().signal });

/** What the work refuses its input for. Fails the test if it accepts it. */
export function problemsOf(work: () => unknown): Problem[] {
  try {
    work();
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
  throw new Error('the input was accepted');
}
