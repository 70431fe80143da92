import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import type { KubeObject } from '../../../src/kube/objects.ts';
import { readinessOf } from '../../../src/readiness/readiness.ts';

function objectOf(type: string, fields: string): KubeObject {
  const [kind, apiVersion = 'v1'] = type.split(' ');
  return { apiVersion, kind, metadata: { name: 'demo' }, ...(parse(`{${fields}}`) as object) };
}

const failedJob = 'status: {conditions: [{type: Failed, status: "True"}]}';
const deleting = 'metadata: {deletionTimestamp: now}';
const one = 'replicas: 1, availableReplicas: 1';

test.each([
  ['Deployment apps/v1', `status: {${one}, updatedReplicas: 1}`, 'ready'],
  ['Deployment apps/v1', `metadata: {generation: 2}, status: {${one}, updatedReplicas: 1}`, 'not-yet'],
  ['Deployment apps/v1', 'status: {replicas: 2, availableReplicas: 1, updatedReplicas: 1}', 'not-yet'],
  ['StatefulSet apps/v1', `spec: {updateStrategy: {type: OnDelete}}, status: {${one}}`, 'not-yet'],
  ['StatefulSet apps/v1', `spec: {updateStrategy: {rollingUpdate: {partition: 1}}}, status: {${one}}`, 'ready'],
  ['ReplicaSet apps/v1', 'status: {replicas: 0}', 'not-yet'],
  ['ReplicationController', `status: {${one}}`, 'ready'],
  ['Job batch/v1', 'status: {conditions: [{type: Complete, status: "True"}]}', 'ready'],
  ['Job batch/v1', 'status: {failed: 1}', 'not-yet'],
  ['Job batch/v1', failedJob, 'failed'],
  ['Job batch/v1', `${deleting}, ${failedJob}`, 'not-yet'],
  ['Job batch/v1', `${deleting}, spec: {ttlSecondsAfterFinished: 0}, ${failedJob}`, 'failed'],
  ['CronJob batch/v1', '', 'ready'],
  ['Pod', 'status: {phase: Succeeded}', 'ready'],
  ['Pod', 'status: {phase: Failed}', 'failed'],
  ['Pod', 'status: {phase: Running}', 'not-yet'],
  ['PersistentVolumeClaim', 'status: {phase: Pending}', 'not-yet'],
  ['PersistentVolumeClaim', 'status: {phase: Lost}', 'failed'],
  ['Service', 'spec: {type: LoadBalancer}', 'not-yet'],
  ['Service', 'spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{ip: 10.0.0.1}]}}', 'ready'],
  ['Service', deleting, 'not-yet'],
  ['Node', 'status: {conditions: [{type: Ready, status: Unknown}]}', 'not-yet'],
  ['APIService apiregistration.k8s.io/v1', '', 'not-yet'],
  ['CustomResourceDefinition apiextensions.k8s.io/v1', 'status: {conditions: null}', 'not-yet'],
])('%s {%s} is %s', (type, fields, verdict) => {
  expect(readinessOf(objectOf(type, fields)).is).toBe(verdict);
});

test.each([
  { upFor: 5, verdict: 'not-yet' },
  { upFor: 7, verdict: 'ready' },
  { upFor: 15, crashedAfter: 10, verdict: 'not-yet' },
  { upFor: 17, crashedAfter: 10, verdict: 'ready' },
  { upFor: 37, crashedAfter: 600, verdict: 'ready' },
])('a Ready pod is not ready while it may be between two crashes: %j', ({ upFor, crashedAfter, verdict }) => {
  const at = (seconds: number) => new Date(1e12 + seconds * 1000).toISOString();
  const container = {
    name: 'main',
    ready: true,
    restartCount: crashedAfter ? 1 : 0,
    state: { running: { startedAt: at(0) } },
    lastState: crashedAfter ? { terminated: { exitCode: 1, startedAt: at(-crashedAfter), finishedAt: at(0) } } : {},
  };
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }], containerStatuses: [container] };
  const pod = objectOf('Pod', `status: ${JSON.stringify(status)}`);
  expect(readinessOf(pod, { now: Date.parse(at(upFor)) }).is).toBe(verdict);
});
