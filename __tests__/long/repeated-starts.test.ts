import { availableParallelism } from 'node:os';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { describeCluster, succeeded } from '../support/cluster.ts';
import { testImages } from '../support/environment.ts';
import { slowCacheWarning } from '../support/pods.ts';

const starts = Array.from({ length: 20 }, (_, index) => ({
  number: index + 1,
  machine: index % 4 === 3 ? 'busy' : 'quiet',
}));

test.each(starts)('start $number, on a $machine machine, is usable at once', async ({ machine }) => {
  const cluster = describeCluster('repeated');
  const { kubectl } = cluster;
  const busyLoops = Array.from({ length: machine === 'busy' ? availableParallelism() : 0 }, () =>
    execa('sh', ['-c', 'while :; do :; done'], { reject: false }),
  );
  try {
    succeeded(await cluster.up());
    const image = await cluster.publish(testImages.busybox);
    // One try at everything: a refused pod, a failed pull or a lost answer each fail the test.
    await kubectl([
      'run',
      'lookup',
      `--image=${image}`,
      '--restart=Never',
      '--command',
      '--',
      'timeout',
      '4',
      'nslookup',
      '-type=a',
      'kubernetes.default.svc.cluster.local',
    ]);
    await kubectl([
      'wait',
      'pod/lookup',
      '--for=jsonpath={.status.containerStatuses[0].state.terminated.reason}',
      '--timeout=60s',
    ]);
    expect(await kubectl(['logs', 'lookup'])).toMatch(/Name:\s+kubernetes\.default\.svc\.cluster\.local/);
    const warnings = await kubectl([
      'get',
      'events',
      '--no-headers',
      '--field-selector=type=Warning,involvedObject.name=lookup',
    ]);
    expect(warnings.split('\n').filter((line) => line && !line.includes(slowCacheWarning))).toEqual([]);
  } finally {
    for (const loop of busyLoops) loop.kill();
    await cluster.kindguard(['down']);
    cluster.sandbox.remove();
  }
});
