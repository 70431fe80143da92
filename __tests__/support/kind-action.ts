import { afterEach } from '@jest/globals';
import { parse } from 'yaml';
import { runWorkflow, type JobRun } from './act.ts';
import { testInputs } from './environment.ts';
import { createSandbox, type Sandbox } from './sandbox.ts';

interface Step {
  uses?: string;
  with?: object;
}

/**
 * Gives a function that runs steps written for helm/kind-action, with its `uses:` pointed at kindguard and the test
 * inputs added. `files` are the repository's.
 */
export function useMigratedJobs(): (steps: string, files?: Record<string, string>) => Promise<JobRun> {
  const sandboxes: Sandbox[] = [];
  afterEach(() => sandboxes.splice(0).forEach(({ remove }) => remove()));
  return (steps, files = {}) => {
    const sandbox = createSandbox();
    sandboxes.push(sandbox);
    for (const [path, text] of Object.entries(files)) sandbox.write(`repo/${path}`, text);
    return runWorkflow(sandbox, (parse(steps) as Step[]).map(migrated));
  };
}

const migrated = (step: Step): Step =>
  step.uses === 'helm/kind-action@v1' ? { ...step, uses: './', with: { ...step.with, ...testInputs } } : step;

/** The log of a job that failed, so that the test shows it. */
export const verdictOf = (run: JobRun): string => (run.code === 0 ? 'passed' : run.log);
