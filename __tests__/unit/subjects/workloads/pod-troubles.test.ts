import { expect, test } from '@jest/globals';
import { pods, type PodState } from '../../../../src/subjects/workloads/pod-source.ts';
import { podTroubles } from '../../../../src/subjects/workloads/pod-troubles.ts';
import { gone, recordingOf, seen, start } from '../../../support/cause-recordings.ts';

const task: PodState = {
  subject: 'shop/pod/gpu-install',
  name: 'shop/gpu-install',
  owner: 'shop/driver/gpu',
  workload: 'shop/driver/gpu',
  createdAt: start,
  node: 'worker',
  phase: 'Pending',
  ready: false,
  containers: [{ name: 'install', restarts: 0, healthy: false, waiting: 'PodInitializing' }],
};

test("the start of an operator's pod is over once the operator has deleted it", () => {
  const recording = recordingOf(100, seen(pods, 1, 'task', task), gone(pods, 8, 'task'));
  expect(podTroubles(recording)).toMatchObject([{ subject: 'shop/driver/gpu', until: start + 8000 }]);
});
