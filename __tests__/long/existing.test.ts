import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { describeCluster, succeeded } from '../support/cluster.ts';
import { containersOf } from '../support/docker.ts';
import { testImages, testInputs } from '../support/environment.ts';
import { runOnNode } from '../support/pods.ts';
import { processesFor, watchForRemains } from '../support/remains.ts';

const cluster = describeCluster('plain');
const kubeconfig = join(cluster.sandbox.folder, 'their-kubeconfig');
let exports: string;
const theirs = async (command: string) =>
  (await execa('sh', ['-c', `${exports}\n${command}`], { env: { KUBECONFIG: kubeconfig } })).stdout;

beforeAll(async () => {
  exports = succeeded(await cluster.up(['--install-only'], { format: 'text' })).stdout;
  await theirs(`kind create cluster --name plain ${testInputs.node_image ? `--image ${testInputs.node_image}` : ''}`);
});
afterAll(async () => {
  await theirs('kind delete cluster --name plain');
  cluster.sandbox.remove();
});

test.each([
  ['refuse', /exists already, and kindguard did not make it/],
  ['replace', /kindguard did not make it, so it will not delete it/],
  ['reuse', /with 1 control plane and 0 workers, where 1 control plane and 1 worker were asked for/],
])('a one-node cluster that plain kind made is refused under "%s", and still stands', async (existing, message) => {
  expect(await cluster.up([`--existing=${existing}`])).toMatchObject({
    code: 1,
    findings: [{ outcome: 'fail', message: expect.stringMatching(message) }],
  });
  expect(await cluster.kindguard(['down'])).toMatchObject({ code: 0 });
  expect(await containersOf('plain')).toEqual(['plain-control-plane']);
});

test('reused, it gets a registry through kubectl port-forward, and stands afterwards without it', async () => {
  const remains = await watchForRemains(cluster.sandbox, 'plain');
  // The others run inside the node, which stays.
  const ourProcesses = async () =>
    (await processesFor(cluster.sandbox, 'plain')).filter((each) => each.includes(cluster.sandbox.folder));
  const contexts = () => readFileSync(kubeconfig, 'utf8').match(/^(current-context:.*|.*name: kind-plain)$/gm)?.length;
  const before = contexts();
  const { findings } = succeeded(await cluster.up(['--existing=reuse', '--workers=0', `--kubeconfig=${kubeconfig}`]));

  expect(findings.filter(({ check }) => check === 'registry').map(({ outcome }) => outcome)).toEqual(
    Array(5).fill('pass'),
  );
  expect(await ourProcesses()).toContainEqual(expect.stringContaining('port-forward --address=127.0.0.1'));
  expect(await runOnNode(cluster, cluster.nodes.controlPlane, await cluster.publish(testImages.busybox))).toBe('ran');

  succeeded(await cluster.kindguard(['down']));
  expect(await remains()).toMatchObject({ containers: ['plain-control-plane'], volumes: [], sessions: [] });
  expect(await ourProcesses()).toEqual([]);
  expect(await theirs('kubectl get daemonsets,services,secrets --namespace kindguard --output name')).toBe('');
  expect(await cluster.docker(['exec', 'plain-control-plane', 'ls', '/etc/containerd/certs.d'])).toBe('');
  expect(contexts()).toBe(before);
});
