import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { explained } from '../support/cause-cases.ts';
import { useCluster } from '../support/cluster.ts';

// A stall concerns every namespace, so no other test can share this cluster.
const cluster = useCluster('stall', ['--workers=0', '--registry=false']);
const kubectl = (words: string) => cluster.kubectl(words.split(' '));
const onNode = (script: string) => cluster.docker(['exec', cluster.nodes.controlPlane, 'sh', '-c', script]);

test('an etcd that stalls is said beside what failed meanwhile', async () => {
  await kubectl('create namespace stall');
  // Until then the kubelet runs only its start-up probe, once in ten seconds.
  await kubectl('wait pod --namespace=kube-system --selector=tier=control-plane --for=condition=Ready --timeout=2m');
  const etcd = (await onNode('pidof etcd')).trim();
  await onNode(`kill -STOP ${etcd}`);
  await expect(kubectl('create configmap late --namespace=stall --request-timeout=12s')).rejects.toThrow();
  await onNode(`kill -CONT ${etcd}`);
  await sleep(3000);
  const [first] = (await explained(cluster, '--namespace=stall')).causes;
  expect([first?.subject, ...(first?.victims ?? [])]).toContain('stall/configmap/late');
  // A machine that is really starved meanwhile is taken for the reason of the stall.
  expect(first).toMatchObject(
    first?.reason === 'runner-starved'
      ? { victims: expect.arrayContaining(['apiserver/kubernetes']) }
      : { reason: 'api-server-stalled', message: expect.stringMatching(/etcd|failed its probes/) },
  );
});
