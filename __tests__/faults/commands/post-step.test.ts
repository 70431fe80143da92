import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { addToReport } from '../../../src/report/results.ts';
import { requireSession } from '../../../src/session/session.ts';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import type { Job } from '../../support/faults/job.ts';
import { bare, succeeds } from '../../support/faults/steps.ts';

const lastSummary = ({ sandbox }: Job) => readFileSync(join(sandbox.folder, 'files/STEP_SUMMARY'), 'utf8');

const checksThatRun = ({ sandbox }: Job, command: string) =>
  sandbox.write('checks.yaml', `tests: [{ name: own test, steps: [{ run: '${command}' }] }]`);

test.concurrent("the summary repeats the main step's failure, which is not annotated again", () =>
  withFakeHost(async (_, job) => {
    const use = await job.use({ ...bare, checks: checksThatRun(job, 'exit 3') });
    expect((await use.main()).code).toBe(1);

    expect((await succeeds(use.post('failure'))).log).not.toContain('::error');
    expect(lastSummary(job)).toMatch(/^### ❌.*own test/s);
  }),
);

// Not concurrent: the report's writer imports lazily, which Jest forbids between concurrent tests.
test('the summary repeats a failed check that the runner has shown', () =>
  withFakeHost(async (_, job) => {
    const use = await job.use(bare);
    await succeeds(use.main());
    // Under Node a step's output is a socket, of which the command cannot tell that the runner reads it.
    const failure = { check: 'checks', subject: 'own test', outcome: 'fail', message: 'it broke' } as const;
    await addToReport(requireSession(job.sandbox.env), [failure], { annotated: true });

    await succeeds(use.post('failure'));
    expect(lastSummary(job)).toMatch(/^### ❌.*own test.*it broke/s);
  }));

test.concurrent(
  'a check that passed when it was run again is not held against the job, nor is a failed job a success',
  () =>
    withFakeHost(async (_, job) => {
      const use = await job.use({ ...bare, diagnostics: 'failure', checks: checksThatRun(job, 'exit 3') });
      expect((await use.main()).code).toBe(1);
      await succeeds(job.kindguard(['check', checksThatRun(job, 'exit 0')]));

      await succeeds(use.post('failure'));
      expect(lastSummary(job)).toMatch(/^### ❌ .*: the job did not pass/);
      expect(lastSummary(job)).not.toContain('own test');
    }),
);
