import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../src/base/world.ts';
import type { RawInputs } from '../../src/inputs/inputs.ts';

const commandFiles = ['GITHUB_ENV', 'GITHUB_OUTPUT', 'GITHUB_PATH', 'GITHUB_STATE', 'GITHUB_STEP_SUMMARY'] as const;

/** What a runner gives one use of an action. Unlike act, it lets the caller time the steps and signal them. */
export interface RunnerJob {
  /** For the main step, and with the state that it saved for the post step. */
  env: () => Environment;
  read: (file: 'GITHUB_ENV' | 'GITHUB_OUTPUT') => Record<string, string>;
}

export function runnerJob(folder: string, inputs: RawInputs, toolCache: string): RunnerJob {
  const files = Object.fromEntries(commandFiles.map((name) => [name, join(folder, name)]));
  for (const path of [join(folder, 'temp'), toolCache]) mkdirSync(path, { recursive: true });
  for (const path of Object.values(files)) if (!existsSync(path)) writeFileSync(path, '');
  const read = (file: string) => {
    const entries = readFileSync(join(folder, file), 'utf8').matchAll(/^(\w+)(?:=(.*)|<<(.+)\n([^]*?)\n\3)$/gm);
    return Object.fromEntries([...entries].map(([, name = '', line, , block]) => [name, line ?? block ?? '']));
  };
  const prefixed = (prefix: string, values: object, spell = (name: string) => name) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [prefix + spell(name), String(value)]));
  return {
    read,
    env: () => ({
      ...files,
      GITHUB_ACTIONS: 'true',
      RUNNER_TEMP: join(folder, 'temp'),
      RUNNER_TOOL_CACHE: toolCache,
      ...prefixed('INPUT_', inputs, (name) => name.toUpperCase()),
      ...prefixed('STATE_', read('GITHUB_STATE')),
    }),
  };
}
