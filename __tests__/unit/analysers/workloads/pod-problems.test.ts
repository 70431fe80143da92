import { expect, test } from '@jest/globals';
import { podProblems } from '../../../../src/analysers/workloads/pod-problems.ts';
import {
  at,
  causesIn,
  gone,
  object,
  ownedBy,
  pod,
  recordingOf,
  running,
  seen,
  waiting,
} from '../../../support/cause-recordings.ts';

test("the start of an operator's pod is over once the operator has deleted it", () => {
  const driver = object('Driver.example.com', 'shop/gpu');
  const task = pod('shop/gpu-install', waiting('PodInitializing'), ownedBy(driver), 'Pending');
  expect(podProblems(recordingOf(100, seen(1, task), gone(8, task)))).toMatchObject([
    { object: { subject: 'shop/driver/gpu' }, until: at(8) },
  ]);
});

test.each([
  { namespace: 'kindguard', after: 20, otherIsReady: true, causes: 0 },
  { namespace: 'kindguard', after: 60, otherIsReady: true, causes: 1 },
  { namespace: 'kindguard', after: 20, otherIsReady: false, causes: 1 },
  { namespace: 'shop', after: 20, otherIsReady: true, causes: 1 },
])("the cluster's own pod may start late while another serves: %j", ({ namespace, after, otherIsReady, causes }) => {
  const owner = ownedBy(object('DaemonSet.apps', `${namespace}/own`));
  const own = (name: string, ready: boolean) => seen(0, pod(`${namespace}/${name}`, running(0, ready), owner));
  expect(causesIn(recordingOf(after, own('late', false), own('other', otherIsReady)))).toHaveLength(causes);
});
