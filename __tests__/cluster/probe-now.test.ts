import { afterAll, expect, test } from '@jest/globals';
import { NotYet, poll } from '../../src/base/poll.ts';
import { probeNow } from '../../src/kind/proofs/probe-now.ts';
import { testImages } from '../support/environment.ts';
import { useSharedCluster } from '../support/shared-cluster.ts';

const cluster = useSharedCluster();
const namespace = 'probe-now';
const kubectl = (args: string[], input?: string) => cluster.kubectl([`--namespace=${namespace}`, ...args], input);

afterAll(() => kubectl(['delete', 'namespace', namespace, '--wait=false']));

// A kubelet that is younger than the period sleeps for part of it first, so it cannot be much longer.
const periodSeconds = 20;

test('a pod that is not ready is probed more often than its period allows', async () => {
  const container = {
    name: 'main',
    image: await cluster.publish(testImages.busybox),
    command: ['sleep', '600'],
    readinessProbe: { exec: { command: ['sh', '-c', 'date +%s >>/tmp/probes; exit 1'] }, periodSeconds },
  };
  const spec = { containers: [container], terminationGracePeriodSeconds: 0 };
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'slow' }, spec };
  await kubectl(['create', 'namespace', namespace]);
  await kubectl(['wait', 'serviceaccount/default', '--for=create', '--timeout=2m']);
  await kubectl(['create', '--filename=-'], JSON.stringify(pod));
  await kubectl(['wait', 'pod/slow', '--for=jsonpath={.status.phase}=Running', '--timeout=2m']);

  const probes = await poll({ within: 240_000, every: 1000, signal: new AbortController().signal }, async (signal) => {
    await probeNow(cluster.target().api, signal, namespace, 'slow');
    const times = (await kubectl(['exec', 'slow', '--', 'sh', '-c', 'cat /tmp/probes || true'])).match(/\d+/g) ?? [];
    if (times.length < 10) throw new NotYet(`${times.length} probes`);
    return times.map(Number);
  });
  // The first few come with the pod's start.
  expect(probes[9]! - probes[4]!).toBeLessThan(4 * periodSeconds);
});
