// What recording for causes costs, on Linux: 100 CRDs with 2,000 objects, and 100 pods that log 1,000 lines a second
// in all; the same after ten times as long; and then ten times as many. The argument is the seconds of each stretch.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { explained, loadImages } from '../../__tests__/support/cause-cases.ts';
import { describeCluster, succeeded } from '../../__tests__/support/cluster-handle.ts';
import { testImages } from '../../__tests__/support/environment.ts';
import { applyIn, definitionOf, untilEstablished } from '../../__tests__/support/gated-objects.ts';
import { recorderUsage } from './recorder-usage.ts';

const stretch = Number(process.argv[2] ?? 60) * 1000;
const cluster = describeCluster('benchmark');
const group = 'load.example.com';
const range = (length: number) => Array.from({ length }, (_, index) => index);

// Each line has its own time and id, and each tenth is an error. The node's /tmp/rate says how many come in a second.
const logging = String.raw`while sleep 1; do read rate </node/rate; for i in $(seq $rate); do
  n=$((n + 1)); [ $((n % 10)) = 0 ] && level=error || level=info
  echo "{\"level\":\"$level\",\"ts\":$((1700000000 + n)),\"msg\":\"request $RANDOM has ended\",\"path\":\"/orders/$n\",\"took\":0.$RANDOM}"
done; done`;

try {
  succeeded(await cluster.up());
  await loadImages(cluster, testImages.busybox);
  await createResources();
  await setRate(10);
  await startPods();
  const began = Date.now();
  await measure('1,000 lines a second');
  await sleep(began + 9 * stretch - Date.now());
  await measure('The same, after ten times as long');
  await setRate(100);
  await measure('10,000 lines a second');
} finally {
  await cluster.kindguard(['down']);
  cluster.sandbox.remove();
}

async function createResources(): Promise<void> {
  const kinds = range(100).map((index) => `Load${index}x`);
  await applyIn(cluster, 'default', ...kinds.map((kind) => definitionOf(kind, group, false)));
  await untilEstablished(cluster, '--all');
  const { api } = cluster.target();
  const signal = AbortSignal.timeout(300_000);
  await pLimit(25).map(kinds, async (kind) => {
    const path = `/apis/${group}/v1/namespaces/default/${kind.toLowerCase()}s`;
    for (const index of range(20)) {
      const name = `object-${index}`;
      await api.send('POST', path, { signal, body: { apiVersion: `${group}/v1`, kind, metadata: { name } } });
      const body = { status: { conditions: [{ type: 'Ready', status: 'True', reason: 'Reconciled' }] } };
      await api.patch('merge', `${path}/${name}/status`, { signal, body });
    }
  });
}

async function setRate(linesOfEach: number): Promise<void> {
  await cluster.docker(['exec', cluster.nodes.worker, 'sh', '-c', `echo ${linesOfEach} >/tmp/rate`]);
}

async function startPods(): Promise<void> {
  const labels = { app: 'load' };
  const spec = {
    terminationGracePeriodSeconds: 0,
    volumes: [{ name: 'node', hostPath: { path: '/tmp' } }],
    containers: [
      {
        name: 'main',
        image: testImages.busybox,
        command: ['sh', '-c', logging],
        volumeMounts: [{ name: 'node', mountPath: '/node' }],
      },
    ],
  };
  await applyIn(cluster, 'default', {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'load' },
    spec: { replicas: 100, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  await cluster.kubectl(['rollout', 'status', 'deployment/load', '--timeout=5m']);
}

async function measure(title: string): Promise<void> {
  const before = recorderUsage(cluster.session());
  await sleep(stretch);
  const after = recorderUsage(cluster.session());
  const times = [];
  for (let round = 0; round < 5; round++) {
    const began = performance.now();
    const { causes, unread } = await explained(cluster);
    times.push((performance.now() - began) / 1000);
    if (unread.length > 0 || !causes.some(({ reason }) => reason === 'repeated-error'))
      throw new Error(`not all was read: ${unread.join('; ')}`);
  }
  const perMinute = ((after.journalMegabytes - before.journalMegabytes) * 60_000) / stretch;
  console.log(
    `${title}: the recorder takes ${(((after.seconds - before.seconds) * 100_000) / stretch).toFixed(1)}% of a core, and peaked at ` +
      `${recorderUsage(cluster.session()).megabytes.toFixed(0)} MB; the journal has ${after.journalMegabytes.toFixed(1)} MB, and grows by ` +
      `${perMinute.toFixed(2)} MB a minute; explain takes ${times.sort((a, b) => a - b)[2]?.toFixed(2) ?? ''} s (median of 5)`,
  );
}
