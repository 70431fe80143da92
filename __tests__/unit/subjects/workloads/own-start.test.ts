import { expect, test } from '@jest/globals';
import { explain } from '../../../../src/causes/explain.ts';
import { pods } from '../../../../src/subjects/workloads/pod-source.ts';
import { recordingOf, seen, start } from '../../../support/cause-recordings.ts';

test.each([
  { namespace: 'kindguard', after: 20, otherIsReady: true, causes: 0 },
  { namespace: 'kindguard', after: 60, otherIsReady: true, causes: 1 },
  { namespace: 'kindguard', after: 20, otherIsReady: false, causes: 1 },
  { namespace: 'shop', after: 20, otherIsReady: true, causes: 1 },
])("the cluster's own pod may start late while another serves: %j", ({ namespace, after, otherIsReady, causes }) => {
  const workload = `${namespace}/daemonset/own`;
  const pod = (name: string, ready: boolean) =>
    seen(pods, 0, name, {
      subject: `${namespace}/pod/${name}`,
      name: `${namespace}/${name}`,
      owner: workload,
      workload,
      createdAt: start,
      node: 'worker',
      phase: 'Running',
      ready,
      containers: [{ name: 'main', restarts: 0, healthy: ready, runningSince: new Date(start).toISOString() }],
    });
  const { explanation } = explain(recordingOf(after, pod('late', false), pod('other', otherIsReady)));
  expect(explanation.causes).toHaveLength(causes);
});
