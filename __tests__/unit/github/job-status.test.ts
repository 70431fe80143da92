import { expect, test } from '@jest/globals';
import { jobStatusOf } from '../../../src/github/job-status.ts';

const composite = { GITHUB_ACTION_PATH: '/work/.github/actions/cluster' };
const act = { ACT: 'true' };

test.each([
  { given: 'success', env: {}, status: 'success' },
  { given: ' Failure\n', env: {}, status: 'failure' },
  { given: 'success', env: composite, status: 'success' },
  { given: 'success', env: { ...act, GITHUB_ACTION_PATH: '' }, status: 'success' },
  { given: 'failure', env: { ...act, ...composite }, status: 'failure' },
  { given: 'cancelled', env: { ...act, ...composite }, status: 'cancelled' },
])('$given is believed with $env', ({ given, env, status }) => {
  expect(jobStatusOf({ ...env, INPUT_JOB_STATUS: given })).toEqual({ status });
});

test.each([
  { given: 'success', env: { ...act, ...composite }, doubt: /^act/ },
  { given: undefined, env: {}, doubt: /job_status is ""/ },
  { given: 'failed', env: {}, doubt: /job_status is "failed"/ },
])('$given is in doubt with $env', ({ given, env, doubt }) => {
  expect(jobStatusOf({ ...env, INPUT_JOB_STATUS: given })).toEqual({
    status: 'failure',
    doubt: expect.stringMatching(doubt),
  });
});
