import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { loadText, withSteps } from '../../../__tests__/support/checks-file.ts';
import { describeCluster, succeeded, type TestCluster } from '../../../__tests__/support/cluster-handle.ts';
import { testImages } from '../../../__tests__/support/environment.ts';
import { failsStep } from '../../../src/base/finding.ts';
import { silentLog } from '../../../src/base/world.ts';
import { runChecks } from '../../../src/checks/runner.ts';

const allowedLatency = 500;
const rounds = 8;
const signal = new AbortController().signal;
const inDefault = '/api/v1/namespaces/default';

// It logs each path that it is asked for under /say, and its other pages show them all.
const server = `let said = '';
http.createServer(({ url }, response) => {
  if (url.startsWith('/say')) { said += url; console.log(url); }
  response.end(said);
}).listen(8080);`;

export async function measureLatency(): Promise<void> {
  const cluster = describeCluster('checks-benchmark');
  try {
    succeeded(await cluster.up(['--workers=0', '--diagnostics=never']));
    await cluster.kubectl([
      'run',
      'server',
      `--image=${await cluster.publish(testImages.nodejs)}`,
      '--command',
      '--',
      'node',
      '-e',
      server,
    ]);
    await cluster.kubectl(['wait', 'pod/server', '--for=condition=Ready', '--timeout=1m']);
    // It stays open, so that the time to start a `docker exec` is not counted as the step's.
    const onNode = execa('docker', ['exec', '--interactive', cluster.nodes.controlPlane, 'sh'], { reject: false });
    for (const [step, change] of changes(cluster, onNode.stdin)) {
      const latencies = [];
      for (let round = 0; round < rounds; round++) {
        const word = `${step.split(':', 1).join()}-${round}`;
        latencies.push(await latencyOf(cluster, step.replace('WORD', word), () => change(word), round));
      }
      const sorted = latencies.map(Math.round).sort((a, b) => a - b);
      console.log(
        `${step.split(':', 1).join()}: median ${sorted[rounds / 2]} ms, slowest ${sorted.at(-1)} ms of ${rounds}`,
      );
      if (sorted.some((latency) => latency > allowedLatency)) process.exitCode = 1;
    }
  } finally {
    await cluster.kindguard(['down']);
    cluster.sandbox.remove();
  }
}

function changes(cluster: TestCluster, nodeShell: Writable): [step: string, change: (word: string) => unknown][] {
  const { api } = cluster.target();
  const create = (plural: string, name: string, rest = {}) =>
    api.send('POST', `${inDefault}/${plural}`, { signal, body: { metadata: { name }, ...rest } });
  const say = (word: string) => api.text('GET', `${inDefault}/pods/server:8080/proxy/say/${word}`, { signal });
  const involvedObject = { kind: 'Pod', namespace: 'default', name: 'server' };
  return [
    ['object: { of: configmap/WORD }', (word) => create('configmaps', word)],
    ['event: { for: pod/server, reason: WORD }', (word) => create('events', word, { reason: word, involvedObject })],
    ['log: { of: pod/server, contains: WORD }', say],
    ['http: { pod: server, port: 8080, contains: WORD }', say],
    ['file: { node: control-plane, path: /WORD }', (word) => nodeShell.write(`touch /${word}\n`)],
    [
      'denied: { apply: { apiVersion: v1, kind: ConfigMap, metadata: { name: WORD }, data: { a: b } } }',
      (word) => create('configmaps', word, { immutable: true }),
    ],
  ];
}

/** From the start of the request that makes the change, to the step's pass. */
async function latencyOf(cluster: TestCluster, step: string, change: () => unknown, round: number): Promise<number> {
  const world = { env: cluster.sandbox.env, log: silentLog, signal };
  const checked = runChecks(world, cluster.target(), [loadText(withSteps(step))]).then((findings) => ({
    findings,
    at: performance.now(),
  }));
  // The step is waiting by then, and each round meets it at another point between two looks.
  await sleep(700 + round * 23);
  const changedAt = performance.now();
  await change();
  const { findings, at } = await checked;
  if (findings.some(failsStep) || at < changedAt)
    throw new Error(`${step} did not wait for its change: ${findings[0]?.message}`);
  return at - changedAt;
}
