import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import type { RawInputs } from '../../src/inputs/inputs.ts';
import { actionStep, runWorkflow } from '../support/act.ts';
import { containersOf } from '../support/docker.ts';
import { copyExample } from '../support/examples.ts';
import { createSandbox } from '../support/sandbox.ts';

interface Job {
  env: Record<string, string>;
  steps: { uses?: string; with?: RawInputs }[];
}

const clusterName = 'examples-workflow';
const sandbox = createSandbox();
afterAll(() => sandbox.remove());

test('the workflow of the explicit uninstall passes, through the checks input', async () => {
  const example = copyExample('explicit-uninstall', join(sandbox.folder, 'repo/examples'));
  const { env, steps } = (parse(example.read('workflow.yaml')) as { jobs: { e2e: Job } }).jobs.e2e;
  const afterCheckout = steps
    .slice(1)
    .map((step) =>
      step.uses === 'OWNER/kindguard@v1' ? actionStep({ ...step.with, cluster_name: clusterName }) : step,
    );
  const variables = Object.entries(env).map(([name, value]) => `--env=${name}=${value}`);

  const job = await runWorkflow(sandbox, [...afterCheckout, { run: 'kindguard explain' }], variables);

  expect(job.annotations.filter(({ level }) => level === 'error')).toEqual([]);
  expect(job.steps).toMatchObject({ 'Main kindguard': 'success', 'Post kindguard': 'success' });
  for (const name of example.testNames) expect(job.log).toContain(name);
  expect(job.log).toMatch(/No cause (found|is certain)/);
  expect(await containersOf(clusterName)).toEqual([]);
});
