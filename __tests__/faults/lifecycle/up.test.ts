import { truncateSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, test } from '@jest/globals';
import { freePort } from '../../../src/docker/ports.ts';
import { pins } from '../../../src/tools/pins.ts';
import { absent, readyNode, status, type Reply } from '../../support/faults/fake-api.ts';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import { kubeconfigOf } from '../../support/faults/fake-kind.ts';
import { listen } from '../../support/faults/loopback.ts';
import { bare, expectNothingLeft, succeeds } from '../../support/faults/steps.ts';
import { failing, printing } from '../../support/faults/stubs.ts';

const failure = (pattern: RegExp) => ({ code: 1, log: expect.stringMatching(pattern) });

const condition = { type: 'Ready', status: 'False', reason: 'KubeletNotReady', message: 'cni plugin not initialized' };
const notReady: Reply = { code: 200, body: { status: { conditions: [condition] } } };

test.concurrent('a node that is not Ready fails the step with its reason, though kind has succeeded', () =>
  withFakeHost(async (host, job) => {
    host.replies.push([/nodes\/kind-worker$/, () => notReady]);
    const use = await job.use({ ...bare, wait: '1s' });
    expect(await use.main()).toMatchObject(
      failure(/kind-worker is not Ready: KubeletNotReady: cni plugin not initialized/),
    );
  }),
);

test.concurrent('without a CNI, no node is waited for', () =>
  withFakeHost(async (host, job) => {
    host.replies.push([/\/nodes\//, () => notReady]);
    const config = 'kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnetworking: { disableDefaultCNI: true }';
    const { log } = await succeeds((await job.use({ ...bare, wait: '5m', config })).main());
    expect(log).toMatch(/SKIPPED ready node kind-control-plane: needs a CNI/);
  }),
);

test.concurrent('the step waits until every node has joined and is Ready, and the service account exists', () =>
  withFakeHost(async (host, job) => {
    const ready = { code: 200, body: readyNode };
    const pending = {
      'nodes/kind-control-plane': [absent, ready],
      'nodes/kind-worker': [absent, absent, notReady, ready],
      'default/serviceaccounts/default': [absent, absent, absent, { code: 200, body: {} }],
    };
    for (const [path, replies] of Object.entries(pending))
      host.replies.push([new RegExp(`${path}$`), () => replies.shift()]);

    await succeeds((await job.use({ ...bare, wait: '1m' })).main());
    expect(Object.values(pending).flat()).toEqual([]);
  }),
);

test.concurrent.each([
  { what: 'a node that never joins', path: /nodes\/kind-worker$/, cause: /kind-worker has not joined the cluster/ },
  {
    what: 'a missing service account',
    path: /serviceaccounts\/default$/,
    cause: /serviceaccounts\/default does not exist/,
  },
])('$what fails the step before any check runs', ({ path, cause }) =>
  withFakeHost(async (host, job) => {
    host.replies.push([path, () => absent]);
    const checks = job.sandbox.write('checks.yaml', 'tests: [{ name: first pod, steps: [{ run: docker version }] }]');
    expect(await (await job.use({ ...bare, wait: '1s', checks })).main()).toMatchObject(failure(cause));
    expect(job.calls).not.toContain('docker version');
  }),
);

test.concurrent('Kubernetes 1.19 gives a cluster, and says what is left out', () =>
  withFakeHost(async (host, job) => {
    host.replies.push(
      [/^GET \/version$/, () => ({ code: 200, body: { gitVersion: 'v1.19.16' } })],
      [/\/apis\/discovery\.k8s\.io\/v1\//, () => status(404, 'no such version')],
      [/kube-root-ca\.crt$/, () => absent],
    );
    const { log } = await succeeds((await job.use({ ...bare, wait: '1m' })).main());
    expect(log).toMatch(
      /::warning .*Kubernetes v1\.19\.16.*Left out: the webhooks guard.*; the audit log; the proof of DNS/,
    );
    expect(log).toContain('SKIPPED ready DNS on kind-worker: it needs Kubernetes 1.21 or later, and this is v1.19.16');
  }),
);

test.concurrent.each(['3s', '3m'])('a registry that never starts is waited for as long as wait says: %s', (wait) =>
  withFakeHost(async (host, job) => {
    const pending = { code: 200, body: { metadata: {}, items: [{ metadata: {}, status: { phase: 'Pending' } }] } };
    // Without a CNI no other proof needs the registry, or is still at work when the clock is hurried.
    const config = 'networking: { disableDefaultCNI: true }';
    let looks = 0;
    host.replies.push([/kindguard\/pods$/, () => (++looks === 10 && job.hurry(), pending)]);
    const use = await job.use({ ...bare, registry: 'http', wait, config });
    expect(await use.main()).toMatchObject(failure(new RegExp(`after ${wait}: the registry's pod is not running`)));
  }),
);

test.concurrent('an image that does not fit on every node is a full disk, and none gets it', () =>
  withFakeHost(async (_, job) => {
    const archive = job.sandbox.write('big.tar', '');
    truncateSync(archive, 1.5e9);
    job.rules.push({ on: /^docker exec .* df /, act: () => printing('Avail\n2000000000\n') });

    const use = await job.use({ ...bare, load_images: archive });
    expect(await use.main()).toMatchObject(failure(/disk full: .*1\.5 GB on each of 2 nodes, and 2(\.0)? GB is free/));
    expect(job.calls.join()).not.toContain('images import');
  }),
);

test.concurrent('a disk that fills up during the import is named too', () =>
  withFakeHost(async (_, job) => {
    job.inject('fail', /images import/, 'ctr: write /var/lib/containerd/data: no space left on device');
    const use = await job.use({ ...bare, load_images: 'app:1' });
    expect(await use.main()).toMatchObject(failure(/disk full: kind-\S+ could not import the image/));
  }),
);

test.concurrent("Docker Hub's rate limit is named, and the mirror that is offered keeps the digest and works", () =>
  withFakeHost(async (_, job) => {
    job.rules.push(
      { on: /^docker image inspect .* (mirror\.test\/library\/)?registry:/, act: () => failing('No such image') },
      { on: /^docker pull .* registry:/, act: () => failing('toomanyrequests: You have reached your pull rate limit') },
    );
    const limited = await job.use({ ...bare, registry: 'http' });
    const { log } = await limited.main();
    expect(log).toContain("That is the registry's rate limit");
    expect(job.calls.filter((call) => /^(docker pull|kind create)/.test(call))).toHaveLength(1);

    const mirrored = /"registry_image: (.+?)"/.exec(log)?.[1]?.replace('YOUR-MIRROR', 'mirror.test');
    expect(mirrored).toBe(`mirror.test/library/${pins.registryImage}`);
    await succeeds((await job.use({ ...bare, registry: 'http', registry_image: mirrored })).main());
    expect(job.calls).toContainEqual(expect.stringMatching(/^docker pull .* mirror\.test/));
  }),
);

test.concurrent('a proxy on the loopback address is warned of before a node is made', () =>
  withFakeHost(async (_, job) => {
    const proxy = await listen(createServer());
    const address = `http://127.0.0.1:${proxy.port}`;
    const use = await job.use(bare, { HTTPS_PROXY: address, https_proxy: address, no_proxy: '127.0.0.1' });
    const { log } = await succeeds(use.main()).finally(proxy.close);
    expect(log).toMatch(/HTTPS_PROXY: the proxy is at 127\.0\.0\.1.*Start the nodes.*::warning .*HTTPS_PROXY/s);
  }),
);

test.concurrent("an API server out of this machine's reach is explained by whose loopback address it is on", () =>
  withFakeHost(async (_, job) => {
    const kubeconfig = kubeconfigOf('kind-kind', `http://127.0.0.1:${await freePort()}`);
    job.rules.push({ on: /^kind get kubeconfig/, act: () => (job.hurry(), printing(kubeconfig)) });
    const use = await job.use(bare);
    expect(await use.main()).toMatchObject(
      failure(/ECONNREFUSED.*loopback address of Docker's host.*jobs-in-a-container/s),
    );
  }),
);

test.concurrent('an API server that answers with an error is not blamed on the network', () =>
  withFakeHost(async (host, job) => {
    host.replies.push([/namespaces\/kube-system$/, () => (job.hurry(), status(500, 'etcd is down'))]);
    const main = await (await job.use(bare)).main();
    expect(main).toMatchObject(failure(/etcd is down/));
    expect(main.log).not.toContain('loopback');
  }),
);

test.concurrent.each(['fails', 'hangs'])('a shortcut that %s is left out, and the start goes on', (fault) =>
  withFakeHost(async (host, job) => {
    const { promise: tried, resolve } = Promise.withResolvers<undefined>();
    job.rules.push(
      { on: /kubectl create/, act: () => tried },
      {
        on: /^docker exec .* unpack /s,
        act: ({ ended }) => (resolve(undefined), fault === 'fails' ? failing('no such image') : ended.then(() => '')),
      },
    );
    const use = await job.use({ ...bare, tune: 'true' });
    expect((await succeeds(use.main())).log).toContain('early-unpack is left out');
    await succeeds(use.post());
    await expectNothingLeft(host, job);
  }),
);

// kind quotes its command, which always asks for IPv6.
const networkFailure = (answer: string) =>
  failing(
    'ERROR: failed to create cluster: failed to ensure docker network: command "docker network create -d=bridge ' +
      `--ipv6 --subnet fc00:f853:ccd:e793::/64 kind" failed with error: exit status 1\n\nCommand Output: ${answer}`,
  );

test.concurrent.each([
  { answer: 'ip6tables v1.8.10 (nf_tables): table nat is not supported', suggestsIpv4: true },
  { answer: 'Error response from daemon: all predefined address pools have been fully subnetted', suggestsIpv4: false },
])('an IPv4-only network is suggested only if Docker blames IPv6: $answer', ({ answer, suggestsIpv4 }) =>
  withFakeHost(async (_, job) => {
    job.rules.push({ on: /^kind create/, act: () => networkFailure(answer) });
    const { code, log } = await (await job.use(bare)).main();
    expect(log).toContain(answer);
    expect([code, log.includes('"docker network create kind"')]).toEqual([1, suggestsIpv4]);
  }),
);
