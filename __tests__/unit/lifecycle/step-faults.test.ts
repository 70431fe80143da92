import { test } from '@jest/globals';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import { cases, expectCleanEnd } from '../../support/faults/steps.ts';

test.concurrent.each(cases)('$title, made to $fault, ends in time, says why and leaves nothing', (step) =>
  withFakeHost(async (host, job) => {
    host.addCluster('kind-2');
    await expectCleanEnd(host, job, step, { env: host.uploadEnv });
  }),
);
