import { expect, test } from '@jest/globals';
import { checksFixture } from '../support/checks-expectations.ts';
import { useCluster } from '../support/cluster.ts';

const cluster = useCluster('idle');

test('leftovers finds nothing on a cluster that idled for a minute', async () => {
  const file = checksFixture('idle');
  expect(await cluster.kindguard(['check', file])).toMatchObject({
    code: 0,
    findings: [{ check: 'checks', file, line: 2, outcome: 'pass' }],
  });
});
