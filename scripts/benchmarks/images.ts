// From a built image to its finished pod, by each way, on one default cluster. docs/performance.md has the method.
import { parseArgs } from 'node:util';
import { describeCluster, succeeded } from '../../__tests__/support/cluster-handle.ts';
import { docker } from '../../__tests__/support/docker.ts';
import { poll } from '../../src/base/poll.ts';
import { megabytes } from '../../src/base/text.ts';
import { storageFolder } from '../../src/registry/manifests.ts';
import { buildSample, sampleName, versions, type Version } from './images/sample-image.ts';
import { runSample } from './images/sample-pod.ts';
import { ways, type Way } from './images/ways.ts';
import { median, withSpread } from './start-up/tables.ts';

const { values: options } = parseArgs({
  options: {
    pairs: { type: 'string', default: '3' },
    megabytes: { type: 'string', multiple: true, default: ['300'] },
    way: { type: 'string', multiple: true, default: Object.keys(ways) },
  },
});

interface Run {
  size: string;
  way: string;
  version: Version;
  /** Seconds until the command returned, and until the pod had run. */
  moved: number;
  ran: number;
  memory?: number;
}

const chosen = options.way.map((name): [string, Way] => {
  if (!ways[name]) throw new Error(`--way is one of: ${Object.keys(ways).join(', ')}`);
  return [name, ways[name]];
});
const samples = new Map<string, Awaited<ReturnType<typeof buildSample>>>();
for (const size of options.megabytes) samples.set(size, await buildSample(Number(size)));

const cluster = describeCluster('benchmark');
const onNodes = (script: string) =>
  Promise.all(
    Object.values(cluster.nodes).map((node) =>
      docker(['exec', '--env=CONTAINERD_NAMESPACE=k8s.io', node, 'bash', '-c', script]),
    ),
  );

/** Leaves no layer of the sample on a node or in the registry. */
async function reset(): Promise<void> {
  await cluster.kubectl(['delete', 'pods', '--all', '--force']);
  // A container keeps its layers, and the kubelet would take its time. Removing a lease collects the garbage.
  const script = `
    for id in $(ctr containers list --quiet 'labels."io.kubernetes.container.name"==sample'); do ctr containers delete "$id"; done
    ctr images list --quiet | grep -vxFf /var/own-images | xargs -r ctr images remove
    ctr leases create --id=benchmark; ctr leases delete --sync benchmark
    rm -rf ${storageFolder}/*
    ! ls -d /var/lib/containerd/*/snapshots/*/fs/sample`;
  await poll({ within: 30_000, signal: new AbortController().signal }, () => onNodes(script));
}

const runs: Run[] = [];
try {
  succeeded(await cluster.up());
  await onNodes('ctr images list --quiet >/var/own-images');
  const { api } = cluster.target();
  for (const [size, use] of samples) {
    for (let pair = 0; pair < Number(options.pairs); pair++) {
      for (const [way, { move, pullPolicy }] of pair % 2 === 0 ? chosen : chosen.toReversed()) {
        for (const version of versions) {
          await use(version);
          const start = performance.now();
          const { image = sampleName, memory } = await move(cluster);
          const moved = (performance.now() - start) / 1000;
          const ran = ((await runSample(api, image, pullPolicy, version)) - start) / 1000;
          runs.push({ size, way, version, moved, ran, memory });
          console.log(`${size} MB, ${way}, ${version}: moved ${moved.toFixed(1)} s, ran ${ran.toFixed(1)} s`);
        }
        await reset();
      }
    }
  }
} finally {
  await cluster.kindguard(['down']);
  cluster.sandbox.remove();
}

const runsOf = (size: string | undefined, way: string, version: Version) =>
  runs.filter((run) => run.size === size && run.way === way && run.version === version);

for (const size of samples.keys()) {
  for (const version of versions) {
    console.log(`\n${size} MB, ${version}: median (least to most)`);
    const rows = chosen.map(([way]) => {
      const own = runsOf(size, way, version);
      const over = (others: Run[]) =>
        others.length > 0
          ? withSpread(
              own.map(({ ran }, pair) => ran / (others[pair]?.ran ?? NaN)),
              2,
            )
          : '';
      const row = {
        'moved, s': median(own.map(({ moved }) => moved)).toFixed(1),
        'pod has run, s': withSpread(own.map(({ ran }) => ran)),
        'over kind load': over(runsOf(size, 'kind load', version)),
        'over docker push': over(runsOf(size, 'docker push', version)),
        'over the first size': over(runsOf(options.megabytes[0], way, version)),
        'peak memory': own[0]?.memory ? megabytes(Math.max(...own.map(({ memory = 0 }) => memory))) : '',
      };
      return [way, row] as const;
    });
    console.table(Object.fromEntries(rows));
  }
}
