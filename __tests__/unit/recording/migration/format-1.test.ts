import { describe, expect, test } from '@jest/globals';
import type { Digests } from '../../../../src/recording/migration/digests.ts';
import { migrated } from '../../../../src/recording/migration/migrate.ts';
import { causesIn, start } from '../../../support/cause-recordings.ts';
import { digest, oldRecording } from '../../../support/old-recordings.ts';

const running = { runningSince: new Date(start).toISOString() };
const crashed = { restarts: 2, waiting: 'CrashLoopBackOff', exit: { code: 3, reason: 'Error', ranFor: 1000 } };
const completed = { healthy: true, exit: { code: 0, reason: 'Completed', ranFor: 1000 } };

/** Of one pod whose container had those states, 5 s apart, with only the fields that format 1 kept. */
function activeCauses(workload: string, ...states: Partial<Digests['pods']['containers'][number]>[]): string[] {
  const entries = states.map((state, index) => {
    const containers = [{ name: 'main', restarts: 0, healthy: false, ...state }];
    return digest('pods', index * 5, 'uid', { name: 'shop/one', workload, containers });
  });
  const causes = causesIn(migrated(oldRecording(60, ...entries)));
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
