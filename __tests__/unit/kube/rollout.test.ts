import { expect, test } from '@jest/globals';
import { rolloutProblem, type Rollout } from '../../../src/kube/rollout.ts';

const ready = { metadata: { name: 'new' }, status: { conditions: [{ type: 'Ready', status: 'True' }] } };
const leaving = { ...ready, metadata: { name: 'old', deletionTimestamp: '2026-01-01T00:00:00Z' } };
const evicted = { metadata: { name: 'evicted' }, status: { phase: 'Failed' } };
const unpulled = {
  metadata: { name: 'new' },
  status: { containerStatuses: [{ state: { waiting: { reason: 'ErrImagePull', message: 'not found' } } }] },
};
const done = { observedGeneration: 2, updatedReplicas: 1, availableReplicas: 1 };
const daemons = { observedGeneration: 2, desiredNumberScheduled: 1, updatedNumberScheduled: 1, numberAvailable: 1 };

const rollout = (kind: string, status: object, pods: object[], spec: object = {}) =>
  ({ workload: { kind, metadata: { name: 'app', generation: 2 }, spec, status }, pods }) as Rollout;

test.each([
  ['a Deployment', rollout('Deployment', done, [ready])],
  ['one beside an evicted pod', rollout('Deployment', done, [ready, evicted])],
  ['one scaled to zero', rollout('Deployment', { observedGeneration: 2 }, [], { replicas: 0 })],
  ['a DaemonSet', rollout('DaemonSet', daemons, [ready])],
  [
    'a StatefulSet that is updated down to its partition',
    rollout('StatefulSet', { ...done, availableReplicas: 2 }, [ready, ready], {
      replicas: 2,
      updateStrategy: { rollingUpdate: { partition: 1 } },
    }),
  ],
])('%s is complete', (_, complete) => {
  expect(rolloutProblem(complete)).toBeUndefined();
});

test.each([
  ['has seen generation 1, not yet 2', rollout('Deployment', { ...done, observedGeneration: 1 }, [ready])],
  ['the old pod old is still terminating', rollout('Deployment', done, [ready, leaving])],
  ['2 pods are there, where 1 should remain', rollout('Deployment', done, [ready, ready])],
  ['0 of 1 pods are available', rollout('Deployment', done, [leaving])],
  ['pod new is not ready (ErrImagePull: not found)', rollout('Deployment', done, [unpulled])],
  ['it is paused', rollout('Deployment', { ...done, updatedReplicas: 0 }, [ready], { paused: true })],
  ['0 of 1 pods are up to date', rollout('DaemonSet', { ...daemons, updatedNumberScheduled: 0 }, [ready])],
  [
    'with OnDelete',
    rollout('StatefulSet', { ...done, updatedReplicas: 0 }, [ready], { updateStrategy: { type: 'OnDelete' } }),
  ],
])('says "%s"', (problem, incomplete) => {
  expect(rolloutProblem(incomplete)).toContain(problem);
});
