// How long after an object is ready `kindguard wait` returns, beside `kubectl wait` on the same object.
import { setTimeout as sleep } from 'node:timers/promises';
import { loadImages } from '../../__tests__/support/cause-cases.ts';
import { describeCluster, succeeded } from '../../__tests__/support/cluster-handle.ts';
import { testImages } from '../../__tests__/support/environment.ts';
import { applyIn, defineGates, gatedObjects, type GatedObject } from '../../__tests__/support/gated-objects.ts';

const rounds = 3;
const cluster = describeCluster('benchmark');

try {
  succeeded(await cluster.up(['--diagnostics=never']));
  await Promise.all([loadImages(cluster, testImages.busybox), defineGates(cluster)]);
  for (const object of gatedObjects) {
    const lags = [];
    for (let round = 0; round < rounds; round++) lags.push(await lagOf(object, `${object.kind}-${round}`));
    console.log(`${object.kind}: ${lags.map((lag) => (lag / 1000).toFixed(2)).join(', ')} s after kubectl wait`);
  }
} finally {
  await cluster.kindguard(['down']);
  cluster.sandbox.remove();
}

async function lagOf({ kind, manifests, release, readyWhen }: GatedObject, namespace: string): Promise<number> {
  await cluster.kubectl(['create', 'namespace', namespace]);
  await applyIn(cluster, namespace, ...manifests(namespace));
  const inNamespace = `--namespace=${namespace}`;
  const [ours, theirs] = await Promise.all([
    cluster
      .kindguard(['wait', inNamespace])
      .then(succeeded)
      .then(() => performance.now()),
    cluster
      .kubectl(['wait', `${kind}/gated`, inNamespace, `--for=${readyWhen}`, '--timeout=2m'])
      .then(() => performance.now()),
    // Both have started by then.
    sleep(2000).then(() => release(cluster, namespace)),
  ]);
  return ours - theirs;
}
