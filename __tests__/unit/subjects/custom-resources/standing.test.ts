import { expect, test } from '@jest/globals';
import { awaitedIn } from '../../../../src/causes/awaited.ts';
import { definitions } from '../../../../src/subjects/custom-resources/definition-source.ts';
import { customResources, type ResourceState } from '../../../../src/subjects/custom-resources/resource-source.ts';
import { subjects } from '../../../../src/subjects/subjects.ts';
import { recordingOf, seen, start } from '../../../support/cause-recordings.ts';

const kind = { group: 'example.com', resource: 'caches', createdAt: start, conditions: [] };
const having = (...conditions: string[]) => ({
  conditions: conditions.map((each) => each.split('=')).map(([type = '', status = '']) => ({ type, status })),
});

function verdictOn(state: Partial<ResourceState>, declaresConditions = true): string {
  const definition = {
    ...kind,
    subject: 'customresourcedefinition/caches.example.com',
    kind: 'Cache',
    version: 'v1',
    declaresConditions,
  };
  const resource = { ...kind, subject: 'shop/cache/demo', hasStatus: true, ...state };
  const recording = recordingOf(
    10,
    seen(definitions, 0, 'crd', definition),
    seen(customResources, 1, 'demo', resource),
  );
  const [awaited] = awaitedIn(recording, subjects, ['shop']).awaited;
  return awaited ? (awaited.isSkipped ? 'skipped' : 'waits') : 'ready';
}

test.each<[Partial<ResourceState>, string]>([
  [having('Ready=True'), 'ready'],
  [having('Available=True', 'Progressing=True'), 'ready'],
  [having('Ready=False', 'Ready=True'), 'ready'],
  [having('Ready=Unknown'), 'waits'],
  [having('Reconciling=True'), 'waits'],
  [having('Synced=True', 'Healthy=False'), 'waits'],
  [{ ...having('Ready=True'), isStale: true }, 'waits'],
  [{ ...having('Ready=True'), deleting: true }, 'waits'],
  [having('Accepted=True', 'Complete=False'), 'waits'],
  [having('Accepted=True', 'Reconciling=True'), 'waits'],
  [having('Ready=True', 'Reconciling=True'), 'waits'],
  [having('Ready=True', 'Degraded=True'), 'ready'],
  [{ ...having('Available=True', 'Degraded=True'), isStale: true }, 'waits'],
  [{ ...having('DatabaseReady=False'), phase: 'Created' }, 'waits'],
  [{ ...having('Completed=False'), phase: 'Running' }, 'waits'],
  [{ ...having('Completed=True'), phase: 'Failed' }, 'waits'],
  [
    {
      conditions: [
        { type: 'Accepted', status: 'True' },
        { type: 'Conflicted', status: 'False', reason: 'NoConflicts' },
      ],
    },
    'ready',
  ],
  [
    {
      conditions: [
        { type: 'Accepted', status: 'True' },
        { type: 'Configured', status: 'False', reason: 'InvalidPort' },
      ],
    },
    'waits',
  ],
  [{ ...having('Ready=False'), expected: true }, 'skipped'],
  [{ hasStatus: false, isStatic: true }, 'skipped'],
  [{}, 'waits'],
  [{ createdAt: start - 60_000 }, 'skipped'],
  [{ createdAt: start - 60_000, hasStatus: false }, 'waits'],
  [having('Flavoured=True'), 'skipped'],
  [{ hasStatus: false }, 'waits'],
  [{ phase: 'Running' }, 'ready'],
  [{ phase: 'Failed' }, 'waits'],
])('%j: %s', (state, verdict) => {
  expect(verdictOn(state)).toBe(verdict);
});

test.each([{ hasStatus: false }, { phase: 'Purple' }])(
  '%j is skipped where the CRD declares no conditions',
  (state) => {
    expect(verdictOn(state, false)).toBe('skipped');
  },
);
