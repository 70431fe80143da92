import { expect, test } from '@jest/globals';
import { resourceProblems } from '../../../../src/analysers/custom-resources/resource-problems.ts';
import { gone, logged, object, pod, recordingOf, seen } from '../../../support/cause-recordings.ts';

test('a resource is explained by what its controller logged before it was deleted', () => {
  const cache = object('Cache.example.com', 'shop/demo', {
    status: { conditions: [{ type: 'Ready', status: 'False' }] },
  });
  const operator = pod('shop/operator');
  const error = (second: number, msg: string) =>
    logged(second, operator, JSON.stringify({ level: 'error', msg, namespace: 'shop', name: 'demo' }));
  const recording = recordingOf(
    60,
    seen(0, operator),
    seen(1, cache),
    error(5, 'exceeded quota'),
    gone(40, cache),
    error(41, 'caches.example.com "demo" not found'),
  );
  expect(resourceProblems(recording)).toMatchObject([{ message: expect.stringContaining('exceeded quota') }]);
});
