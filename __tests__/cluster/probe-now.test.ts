import { afterAll, expect, test } from '@jest/globals';
import { probeNow } from '../../src/kind/proofs/probe-now.ts';
import { testImages } from '../support/environment.ts';
import { useSharedCluster } from '../support/shared-cluster.ts';

const cluster = useSharedCluster();
const namespace = 'probe-now';
const kubectl = (args: string[], input?: string) => cluster.kubectl([`--namespace=${namespace}`, ...args], input);

afterAll(() => kubectl(['delete', 'namespace', namespace, '--wait=false']));

test('a pod that has failed its probe need not wait for the next one', async () => {
  const container = {
    name: 'main',
    image: await cluster.publish(testImages.busybox),
    command: ['sleep', '600'],
    readinessProbe: { exec: { command: ['test', '-e', '/tmp/ready'] }, periodSeconds: 3600 },
  };
  const spec = { containers: [container], terminationGracePeriodSeconds: 0 };
  await kubectl(['create', 'namespace', namespace]);
  await kubectl(['wait', 'serviceaccount/default', '--for=create', '--timeout=2m']);
  await kubectl(
    ['create', '--filename=-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'slow' }, spec }),
  );
  await kubectl(['wait', 'pod/slow', '--for=jsonpath={.status.phase}=Running', '--timeout=2m']);
  // The kubelet also probes a few times as the pod starts.
  await kubectl(['exec', 'slow', '--', 'sh', '-c', 'sleep 4; touch /tmp/ready']);

  await probeNow(cluster.target().api, new AbortController().signal, namespace, 'slow');
  // Its own next look at the pod is a minute after the last, at the earliest.
  expect(await kubectl(['wait', 'pod/slow', '--for=condition=Ready', '--timeout=45s'])).toContain('condition met');
});
