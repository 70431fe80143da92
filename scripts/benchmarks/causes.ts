// What the recorder costs, on Linux: 20 pods log 1,000 lines a second in all, while 1,000 objects of 20 CRDs get 50
// writes a second. The argument is the seconds that it is measured for.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { explained, loadImages } from '../../__tests__/support/cause-cases.ts';
import { describeCluster, succeeded } from '../../__tests__/support/cluster-handle.ts';
import { testImages } from '../../__tests__/support/environment.ts';
import { applyIn, definitionOf, untilEstablished } from '../../__tests__/support/gated-objects.ts';
import { wholeLogs } from '../../src/history/logs/logs.ts';
import { requestsOf } from '../../src/history/requests/requests.ts';
import { journalPath, readJournal } from '../../src/recording/journal.ts';
import { recorderUsage } from './recorder-usage.ts';

const stretch = Number(process.argv[2] ?? 60) * 1000;
const cluster = describeCluster('benchmark');
const group = 'load.example.com';
const range = (length: number) => Array.from({ length }, (_, index) => index);
const kinds = range(20).map((index) => `Load${index}x`);
const pathOf = (kind: string) => `/apis/${group}/v1/namespaces/default/${kind.toLowerCase()}s`;
const ready = { type: 'Ready', status: 'True', reason: 'Reconciled' };

// Each line has its own time and id, and each tenth is an error.
const logging = String.raw`while :; do sleep 1 & for i in $(seq 50); do
  n=$((n + 1)); [ $((n % 10)) = 0 ] && level=error || level=info
  echo "{\"level\":\"$level\",\"ts\":$((1700000000 + n)),\"msg\":\"request $RANDOM has ended\",\"path\":\"/orders/$n\",\"took\":0.$RANDOM}"
done; wait; done`;

try {
  succeeded(await cluster.up());
  await loadImages(cluster, testImages.busybox);
  await createResources();
  await startPods();
  await measure();
} finally {
  await cluster.kindguard(['down']);
  cluster.sandbox.remove();
}

async function createResources(): Promise<void> {
  await applyIn(cluster, 'default', ...kinds.map((kind) => definitionOf(kind, group, false)));
  await untilEstablished(cluster, '--all');
  const { api } = cluster.target();
  const signal = AbortSignal.timeout(300_000);
  await pLimit(25).map(kinds, async (kind) => {
    const path = pathOf(kind);
    for (const index of range(50)) {
      const name = `object-${index}`;
      await api.send('POST', path, { signal, body: { apiVersion: `${group}/v1`, kind, metadata: { name } } });
      const body = { status: { conditions: [ready] } };
      await api.patch('merge', `${path}/${name}/status`, { signal, body });
    }
  });
}

async function startPods(): Promise<void> {
  const labels = { app: 'load' };
  const spec = {
    terminationGracePeriodSeconds: 0,
    containers: [{ name: 'main', image: testImages.busybox, command: ['sh', '-c', logging] }],
  };
  await applyIn(cluster, 'default', {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'load' },
    spec: { replicas: 20, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  await cluster.kubectl(['rollout', 'status', 'deployment/load', '--timeout=5m']);
}

/** Gives how many writes went through. */
async function write(): Promise<number> {
  const { api } = cluster.target();
  const began = performance.now();
  const writes = [];
  for (let index = 0; index * 20 < stretch; index++) {
    await sleep(Math.max(0, began + index * 20 - performance.now()));
    const path = `${pathOf(kinds[index % kinds.length] ?? '')}/object-${Math.floor(index / kinds.length) % 50}/status`;
    const body = { status: { conditions: [{ ...ready, message: `order ${index} was reconciled` }] } };
    // The recorder leaves out kindguard's own requests.
    writes.push(
      api.patch('merge', path, { signal: AbortSignal.timeout(30_000), body, headers: { 'user-agent': 'load' } }),
    );
  }
  return (await Promise.all(writes)).length;
}

async function measure(): Promise<void> {
  const [before, began] = [recorderUsage(cluster.session()), Date.now()];
  const writes = await write();
  const [after, ended] = [recorderUsage(cluster.session()), Date.now()];
  const { causes, unread } = await explained(cluster);
  const explaining = (Date.now() - ended) / 1000;
  const recording = await readJournal(journalPath(cluster.session().folder));
  const isWithin = (at: number) => at >= began && at <= ended;
  const perSecond = (count: number) => (count * 1000) / (ended - began);
  console.table({
    'writes sent a second': perSecond(writes).toFixed(0),
    'requests recorded a second': perSecond(requestsOf(recording).filter(({ at }) => isWithin(at)).length).toFixed(0),
    'lines recorded a second': perSecond(
      wholeLogs(recording).flatMap(({ times }) => times.filter(isWithin)).length,
    ).toFixed(0),
    '% of a core': perSecond(100 * (after.seconds - before.seconds)).toFixed(1),
    'peak MB': recorderUsage(cluster.session()).megabytes.toFixed(0),
    'journal, MB a minute': perSecond(60 * (after.journalMegabytes - before.journalMegabytes)).toFixed(1),
    'explain, s': explaining.toFixed(1),
  });
  if (unread.length > 0 || !causes.some(({ reason }) => reason === 'repeated-error'))
    throw new Error(`not all was read: ${unread.join('; ')}`);
}
