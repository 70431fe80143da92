import { expect, test } from '@jest/globals';
import { customResources } from '../../../../src/subjects/custom-resources/resource-source.ts';
import { resourceTroubles } from '../../../../src/subjects/custom-resources/resource-troubles.ts';
import { logs } from '../../../../src/subjects/logs/log-source.ts';
import { pods } from '../../../../src/subjects/workloads/pod-source.ts';
import { gone, recordingOf, seen, start } from '../../../support/cause-recordings.ts';

test('a resource is explained by what its controller logged before it was deleted', () => {
  const conditions = [{ type: 'Ready', status: 'False' }];
  const cache = { subject: 'shop/cache/demo', group: 'example.com', resource: 'caches', hasStatus: true, conditions };
  const pod = { subject: 'shop/pod/operator', name: 'shop/operator', workload: 'shop/pod/operator', containers: [] };
  const error = (second: number, text: string) => {
    const at = start + second * 1000;
    return { at, firstAt: at, text, count: 1, isDeclared: true, names: ['shop/demo'] };
  };
  const errors = [error(5, 'exceeded quota'), error(41, 'caches.example.com "demo" not found')];
  const recording = recordingOf(
    60,
    seen(pods, 0, 'operator', { ...pod, createdAt: start }),
    seen(customResources, 1, 'demo', { ...cache, createdAt: start }),
    gone(customResources, 40, 'demo'),
    seen(logs, 42, 'operator/main/0', { uid: 'operator', container: 'main', run: 0, tail: [], errors }),
  );
  expect(resourceTroubles(recording)).toMatchObject([{ message: expect.stringContaining('exceeded quota') }]);
});
