import { describe, expect, test } from '@jest/globals';
import { explain } from '../../../../src/causes/explain.ts';
import { pods, type KeptContainer, type PodState } from '../../../../src/subjects/workloads/pod-source.ts';
import { recordingOf, seen, start } from '../../../support/cause-recordings.ts';

const running = { runningSince: new Date(start).toISOString() };
const crashed = { restarts: 2, waiting: 'CrashLoopBackOff', exit: { code: 3, reason: 'Error', ranFor: 1000 } };
const completed = { healthy: true, exit: { code: 0, reason: 'Completed', ranFor: 1000 } };

/** Of one pod whose container had those states, 5 s apart, with only the fields that format 1 kept. */
function activeCauses(workload: string, ...states: Partial<KeptContainer>[]): string[] {
  const entries = states.map((state, index) => {
    const containers = [{ name: 'main', restarts: 0, healthy: false, ...state }];
    return seen(pods, index * 5, 'uid', { name: 'shop/one', workload, containers } as PodState);
  });
  const { causes } = explain(recordingOf(60, ...entries)).explanation;
  return causes.filter(({ active }) => active).map(({ subject, message }) => `${subject}: ${message}`);
}

describe('a journal of session format 1, which has no node, phase or readiness of a pod', () => {
  test('shows a crash', () => {
    expect(activeCauses('shop/deployment/web', crashed)).toEqual([
      expect.stringMatching(/^shop\/deployment\/web: .*crashed.*exit code 3/),
    ]);
  });

  test('shows an image that cannot be pulled', () => {
    const state = { waiting: 'ErrImagePull', pull: { image: 'web:1', error: 'not found' } };
    expect(activeCauses('shop/deployment/web', state)).toEqual([expect.stringContaining('cannot pull web:1')]);
  });

  test.each([
    ['is not ready yet', 'shop/deployment/web', [running]],
    ['is being created', 'shop/deployment/web', [{ waiting: 'ContainerCreating' }]],
    ['has completed', 'shop/job/migrate', [running, completed]],
    ['has completed after crashes', 'shop/job/migrate', [crashed, { ...completed, restarts: 3 }]],
  ])('does not blame a pod that %s', (_, workload, states) => {
    expect(activeCauses(workload, ...states)).toEqual([]);
  });
});
