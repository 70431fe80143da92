import { isIPv6 } from 'node:net';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { poll } from '../../src/base/poll.ts';
import { publishedAddresses, type Service } from '../../src/cloud-provider/assign.ts';
import { contains } from '../../src/cloud-provider/blocks.ts';
import { describeCluster, succeeded, type TestCluster } from '../support/cluster.ts';
import { ensureImage } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';
import { applyIn } from '../support/gated-objects.ts';
import { runOnNode } from '../support/pods.ts';
import { nothing, processesFor, watchForRemains } from '../support/remains.ts';

const cluster = describeCluster('balanced');
/** A second cluster on the same network, and another job's session that reuses it. */
const owner = describeCluster('dual-stack');
const borrower = describeCluster('dual-stack');
const small = ['--workers=0', '--registry=false', `--load-images=${testImages.busybox}`];

let remains: Awaited<ReturnType<typeof watchForRemains>>;
beforeAll(async () => {
  await ensureImage(testImages.busybox);
  remains = await watchForRemains(cluster.sandbox, cluster.name);
  succeeded(await cluster.up([...small, '--cloud-provider', '--guards=off']));
});
afterAll(async () => {
  for (const { kindguard, sandbox } of [borrower, owner, cluster]) {
    await kindguard(['down']);
    sandbox.remove();
  }
});

const eventually = <T>(attempt: () => Promise<T>) =>
  poll({ within: 40_000, signal: new AbortController().signal }, attempt);

const balancer = (name: string, app: string, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { type: 'LoadBalancer', selector: { app }, ports: [{ port: 80, targetPort: 8080 }], ...spec },
});

/** It answers with its name. */
function server(name: string, spec = {}) {
  const script = `mkdir /www; echo ${name} >/www/index.html; exec httpd -f -p 8080 -h /www`;
  const containers = [{ name, image: testImages.busybox, imagePullPolicy: 'Never', command: ['sh', '-c', script] }];
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, labels: { app: name } }, spec: { containers, ...spec } };
}

const published = async (name: string, { kubectl } = cluster) =>
  publishedAddresses(JSON.parse(await kubectl(['get', 'service', name, '--output=json'])) as Service);

const addressesOf = (name: string, of = cluster) =>
  eventually(async () => {
    const addresses = await published(name, of);
    expect(addresses).not.toEqual([]);
    return addresses as [string, ...string[]];
  });

async function curl(address: string): Promise<string> {
  const url = `http://${isIPv6(address) ? `[${address}]` : address}`;
  return (await execa('curl', ['--silent', '--show-error', '--noproxy', '*', '--max-time', '2', url])).stdout;
}

const answerOf = (address: string) => eventually(() => curl(address));

async function heldBy({ docker, nodes }: TestCluster): Promise<string[]> {
  const listed = await docker(['exec', nodes.controlPlane, 'ip', '-oneline', 'address', 'show', 'dev', 'eth0']);
  return listed.match(/\S+(?=\/(?:32|128) )/g) ?? [];
}

test('helm --wait passes, and the runner and a pod reach two Services on one port', async () => {
  const { write, folder } = cluster.sandbox;
  write('chart/Chart.yaml', 'apiVersion: v2\nname: shop\nversion: 1.0.0\n');
  const objects = [server('web'), server('api'), balancer('web', 'web'), balancer('api', 'api')];
  write('chart/templates/all.yaml', objects.map((each) => JSON.stringify(each)).join('\n---\n'));
  const env = { KUBECONFIG: cluster.target().kubeconfig };
  await execa('helm', ['install', 'shop', 'chart', '--wait', '--timeout=60s'], { cwd: folder, env });

  const [[web = ''], [api = '']] = await Promise.all([published('web'), published('api')]);
  expect([await answerOf(web), await answerOf(api)]).toEqual(['web', 'api']);
  const script = `wget -qO- ${web} && wget -qO- ${api}`;
  expect(await runOnNode(cluster, cluster.nodes.controlPlane, testImages.busybox, script, 'Never')).toBe('web\napi');
});

test('the policy Local is served, and a Service with a class is left alone', async () => {
  const classed = balancer('classed', 'web', { loadBalancerClass: 'example.com/other' });
  await applyIn(cluster, 'default', classed, balancer('local', 'web', { externalTrafficPolicy: 'Local' }));
  expect(await answerOf((await addressesOf('local'))[0])).toBe('web');
  expect(await published('classed')).toEqual([]);
});

test('an address comes and goes with the type, and goes with the Service', async () => {
  const before = await heldBy(cluster);
  const setType = (type: string) =>
    cluster.kubectl(['patch', 'service', 'changing', `--patch=${JSON.stringify({ spec: { type } })}`]);
  const isGone = () => eventually(async () => expect(await heldBy(cluster)).toEqual(before));
  await applyIn(cluster, 'default', balancer('changing', 'api', { type: 'ClusterIP' }));

  await setType('LoadBalancer');
  expect(await answerOf((await addressesOf('changing'))[0])).toBe('api');
  await setType('NodePort');
  await isGone();
  expect(await published('changing')).toEqual([]);

  await setType('LoadBalancer');
  const [address] = await addressesOf('changing');
  await cluster.kubectl(['delete', 'service', 'changing']);
  await isGone();
  await expect(curl(address)).rejects.toThrow();
});

test('a controller that is killed comes back, and every Service keeps its address', async () => {
  const before = await published('web');
  const { stdout } = await execa('ps', ['-A', '-ww', '-o', 'pid=,args='], { lines: true });
  const own = stdout.filter((line) => line.endsWith(`load-balancers.mjs ${cluster.session().folder}`));
  process.kill(parseInt(own.find((line) => !line.includes('while'))!), 'SIGKILL');

  await applyIn(cluster, 'default', balancer('after', 'api'));
  expect(await answerOf((await addressesOf('after'))[0])).toBe('api');
  expect(await published('web')).toEqual(before);
});

test('a reused dual-stack cluster on the same network gets addresses of its own, and loses them at down', async () => {
  const flags = ['--config={ networking: { ipFamily: dual } }', '--registry=false', '--guards=off'];
  succeeded(await owner.up([...flags, `--load-images=${testImages.busybox}`]));
  // The node's network has both families, whatever the CNI gives to pods.
  const both = balancer('both', 'other', { ipFamilyPolicy: 'RequireDualStack' });
  await applyIn(owner, 'default', server('other', { hostNetwork: true }), both);
  succeeded(await borrower.up([...flags, '--existing=reuse', '--cloud-provider']));

  const addresses = await published('both', owner);
  expect(addresses.map(isIPv6)).toEqual([false, true]);
  for (const address of addresses) {
    expect(cluster.session().addressBlocks?.filter((block) => contains(block, address))).toEqual([]);
    expect(await answerOf(address)).toBe('other');
  }
  expect(await curl((await addressesOf('web'))[0])).toBe('web');

  succeeded(await borrower.kindguard(['down']));
  expect(await published('both', owner)).toEqual([]);
  expect(await heldBy(owner)).toEqual([]);
  expect((await processesFor(borrower.sandbox, owner.name)).join()).not.toContain(borrower.sandbox.folder);
  succeeded(await owner.kindguard(['down']));
});

test('nothing is left after down', async () => {
  const [address] = await addressesOf('web');
  succeeded(await cluster.kindguard(['down']));
  expect(await remains()).toEqual(nothing);
  await expect(curl(address)).rejects.toThrow();
});
