import { afterAll, expect, test } from '@jest/globals';
import { NotYet, poll } from '../../src/base/poll.ts';
import { silentLog } from '../../src/base/world.ts';
import { forgetUnansweredConnections } from '../../src/kind/proofs/early-connections.ts';
import { probeNow } from '../../src/kind/proofs/probe-now.ts';
import { testImages } from '../support/environment.ts';
import { useSharedCluster } from '../support/shared-cluster.ts';
import { asList } from '../support/webhook-server.ts';

// The two ways in which a start hurries CoreDNS.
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

test("a connection that left before its Service's rule goes through once the kernel has forgotten it", async () => {
  const [node, address] = [cluster.nodes.worker, '10.96.0.250'];
  const onNode = (script: string) => cluster.docker(['exec', node, 'bash', '-c', script]);
  const world = { env: cluster.sandbox.env, log: silentLog, signal: new AbortController().signal };
  const until = (script: string) => poll({ within: 90_000, every: 300, signal: world.signal }, () => onNode(script));
  const [apiAddress] = (
    await cluster.kubectl(['get', 'endpointslice/kubernetes', '-ojsonpath={..addresses[0]}'])
  ).split(' ');
  const objects = [
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'late' },
      spec: { clusterIP: address, ports: [{ port: 443 }] },
    },
    {
      ...{ apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice', addressType: 'IPv4' },
      metadata: { name: 'late', labels: { 'kubernetes.io/service-name': 'late' } },
      ...{ endpoints: [{ addresses: [apiAddress] }], ports: [{ name: '', port: 6443 }] },
    },
  ];
  // As on the internet, the untranslated packets get no answer.
  await onNode('iptables --insert INPUT --proto icmp --jump DROP');
  await onNode(`(: <>/dev/tcp/${address}/443 && touch /run/connected) &>/dev/null &`);
  await cluster.kubectl(['create', '--filename=-'], asList(...objects));
  await until(`timeout 1 bash -c ': <>/dev/tcp/${address}/443'`);
  await expect(onNode('sleep 5; test -e /run/connected')).rejects.toThrow();

  await forgetUnansweredConnections(world, node);
  await until('test -e /run/connected');
  await onNode('iptables --delete INPUT --proto icmp --jump DROP');
  await cluster.kubectl(['delete', 'service/late']);
});
