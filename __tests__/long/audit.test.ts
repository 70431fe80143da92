import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parseAllDocuments, stringify } from 'yaml';
import { rewritingProblems } from '../../src/analysers/requests/rewritings.ts';
import { poll } from '../../src/base/poll.ts';
import { refusalsOf } from '../../src/history/requests/refusals.ts';
import { requestsOf } from '../../src/history/requests/requests.ts';
import { turnOnAuditLog } from '../../src/kind/audit.ts';
import { journalPath } from '../../src/recording/journal.ts';
import { recordingReader } from '../../src/recording/read-recording.ts';
import { openReaders } from '../../src/recording/readers.ts';
import { blindSpot, type Recording } from '../../src/recording/recording.ts';
import { refusingReader, type Source } from '../../src/recording/source.ts';
import { requests } from '../../src/recording/sources/requests.ts';
import type { Session } from '../../src/session/session.ts';
import { minorOf, versionOfImage } from '../../src/tools/versions.ts';
import { describeCluster, succeeded } from '../support/cluster.ts';
import { ensureImage } from '../support/docker.ts';
import { testImages, testInputs } from '../support/environment.ts';
import { worldWith } from '../support/inputs.ts';
import { configuration } from '../support/webhook-server.ts';

const cluster = describeCluster('audited');
const { controlPlane, worker } = cluster.nodes;
const world = worldWith({ ...process.env, ...cluster.sandbox.env });
const on = (node: string, script: string, ...values: string[]) =>
  cluster.docker(['exec', node, 'bash', '-euc', script, 'bash', ...values]);

const read = (session = cluster.session()) => recordingReader({ ...cluster.target(), session }, 'causes')(world);
/** Such a session has no recorder to ask, so the log is read from its start. */
const unrecorded = (more?: Partial<Session>): Session => ({ ...cluster.session(), guards: 'off', ...more });

const eventually = (check: (recording: Recording) => void) =>
  poll({ within: 60_000, every: 2000, signal: world.signal }, async () => check(await read()));

const apply = (...objects: object[]) =>
  cluster.kubectl(['apply', '--filename=-'], objects.map((each) => JSON.stringify(each)).join('\n'));
const refused = (...args: string[]) => expect(cluster.kubectl(args)).rejects.toThrow();
const like = (fields: Record<string, unknown>) => expect.objectContaining(fields) as unknown;

// kind writes kubeadm's v1beta4 for a node that reports 1.36. The user's volumes are a list, which replaces any other.
beforeAll(async () => {
  const version = versionOfImage(testInputs.node_image ?? '');
  const isOlder = version !== undefined && minorOf(version) < 36;
  const extraMounts = isOlder
    ? [{ hostPath: cluster.sandbox.write('version', 'v1.36.0\n'), containerPath: '/kind/version' }]
    : [];
  const extraVolumes = [
    { name: 'theirs', hostPath: '/opt/theirs', mountPath: '/theirs', pathType: 'DirectoryOrCreate' },
  ];
  const patchOf = (fields: object) => [JSON.stringify({ kind: 'ClusterConfiguration', ...fields })];
  const flag = { op: 'add', path: '/apiServer/extraArgs/-', value: { name: 'event-ttl', value: '2h' } };
  const header = { group: 'kubeadm.k8s.io', version: 'v1beta4', kind: 'ClusterConfiguration' };
  const config = {
    kubeadmConfigPatches: patchOf({ kubernetesVersion: isOlder ? version : undefined }),
    kubeadmConfigPatchesJSON6902: [{ ...header, patch: JSON.stringify([flag]) }],
    nodes: [
      { role: 'control-plane', extraMounts, kubeadmConfigPatches: patchOf({ apiServer: { extraVolumes } }) },
      { role: 'worker', extraMounts },
    ],
  };
  await ensureImage(testImages.nodejs);
  succeeded(await cluster.up([`--config=${JSON.stringify(config)}`, `--load-images=${testImages.nodejs}`]));
});
afterAll(async () => {
  await cluster.kindguard(['down']);
  cluster.sandbox.remove();
});

test("with v1beta4, the API server has the log beside the user's own flags and volumes", async () => {
  expect(await on(controlPlane, 'cat /kind/kubeadm.conf')).toContain('apiVersion: kubeadm.k8s.io/v1beta4');
  const manifest = await on(controlPlane, 'cat /etc/kubernetes/manifests/kube-apiserver.yaml');
  for (const part of ['--audit-log-maxsize=20', '--event-ttl=2h', 'mountPath: /theirs'])
    expect(manifest).toContain(part);
});

test('a healthy start has no refusal', async () => {
  const recording = await read();
  expect(blindSpot(recording, requests)).toBeUndefined();
  expect(refusalsOf(recording)).toEqual([]);
});

const widgets = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { plural: 'widgets', kind: 'Widget' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};

const manager = `
  const token = fs.readFileSync('/var/run/secrets/kubernetes.io/serviceaccount/token', 'utf8');
  const api = (method, path, body, bearer = token) =>
    fetch('https://kubernetes.default.svc' + path, {
      method,
      body: JSON.stringify(body),
      headers: {
        authorization: 'Bearer ' + bearer,
        'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      },
    }).then((response) => response.text());
  const maps = '/api/v1/namespaces/shop/configmaps';
  api('GET', '/apis/example.com/v1/widgets?watch=true');
  api('GET', '/apis/example.com/v1/gadgets');
  api('GET', '/api/v1/pods', undefined, 'stale');
  setInterval(() => api('POST', maps, { metadata: { generateName: 'state-' } }), 1500);
  setInterval(() => {
    for (const name of ['changing', 'lock']) api('PATCH', maps + '/' + name, { data: { at: String(Date.now()) } });
    api('PATCH', maps + '/steady', { data: { at: 'once' } });
  }, 250);`;

function deployment(name: string, spec: object): object {
  const template = { metadata: { labels: { name } }, spec: { terminationGracePeriodSeconds: 0, ...spec } };
  const metadata = { name, namespace: 'shop' };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: { selector: { matchLabels: { name } }, template },
  };
}

const role = (...verbs: string[]) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name: 'manager' },
  rules: [
    { apiGroups: [''], resources: ['configmaps'], verbs },
    { apiGroups: ['example.com'], resources: ['*'], verbs: ['list', 'watch'] },
  ],
});

test('what pods, controllers and the job are refused is folded, and the routine is left out', async () => {
  const configMap = (name: string, annotations = {}) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace: 'shop', annotations },
  });
  const env = [{ name: 'NODE_EXTRA_CA_CERTS', value: '/var/run/secrets/kubernetes.io/serviceaccount/ca.crt' }];
  const containers = [{ name: 'main', image: testImages.nodejs, command: ['node', '-e', manager], env }];
  await cluster.kubectl(['create', 'namespace', 'shop']);
  await cluster.kubectl(['create', 'serviceaccount', 'manager', '--namespace=shop']);
  await cluster.kubectl([
    'create',
    'clusterrolebinding',
    'm',
    '--clusterrole=manager',
    '--serviceaccount=shop:manager',
  ]);
  await apply(
    widgets,
    role('patch'),
    ...['changing', 'steady'].map((name) => configMap(name)),
    configMap('lock', { 'control-plane.alpha.kubernetes.io/leader': '{}' }),
    deployment('manager', { serviceAccountName: 'manager', containers }),
    deployment('orphan', { serviceAccountName: 'missing', containers }),
  );
  await refused('create', 'configmap', 'lost', '--namespace=nowhere');
  await refused('create', 'configmap', 'steady', '--namespace=shop');
  await refused('create', 'service', 'clusterip', 'Bad_Name', '--tcp=80', '--namespace=shop');
  await refused('get', 'configmap', 'absent');
  await refused('delete', 'configmap', 'absent');
  await refused('create', 'configmap', 'dry', '--namespace=nowhere', '--dry-run=server');

  const pod = like({ user: 'system:serviceaccount:shop:manager', podUid: expect.any(String) });
  const job = like({ user: 'kubernetes-admin', program: 'kubectl' });
  const expected = [
    { by: pod, verb: 'create', resource: 'configmaps', code: 403, isUnauthorised: true, lastGap: expect.any(Number) },
    { by: pod, verb: 'list', resource: 'gadgets', code: 404, count: 1 },
    { by: like({ user: '', address: expect.any(String) }), resource: 'pods', code: 401, count: 1 },
    { resource: 'pods', code: 403, isUnauthorised: false, message: expect.stringMatching(/^pods "orphan-\w+-/) },
    { by: job, name: 'lost', code: 404, message: 'namespaces "nowhere" not found' },
    { by: job, name: 'steady', code: 409 },
    { by: job, resource: 'services', code: 422 },
  ];
  await eventually((recording) => {
    expect(refusalsOf(recording)).toEqual(expect.arrayContaining(expected.map(like)));
    expect(refusalsOf(recording)).toHaveLength(expected.length);
    expect(requestsOf(recording)).toContainEqual(like({ by: pod, verb: 'watch', resource: 'widgets' }));
  });
});

test('only the object that really changes is being rewritten', () =>
  eventually((recording) =>
    expect(rewritingProblems(recording).map(({ object }) => object.subject)).toEqual(['shop/configmap/changing']),
  ));

test('a request that goes through in the end is noted', async () => {
  await apply(role('create'));
  const settled = like({ verb: 'create', resource: 'configmaps', code: 403, succeededAt: expect.any(Number) });
  await eventually((recording) => expect(refusalsOf(recording)).toContainEqual(settled));
  await cluster.kubectl(['delete', 'deployments', '--all', '--namespace=shop']);
});

test.each([
  ['validating-fail', { failurePolicy: 'Fail' }],
  ['validating-ignore', { failurePolicy: 'Ignore' }],
  ['mutating-fail', { failurePolicy: 'Fail', mutating: true }],
  ['mutating-ignore', { failurePolicy: 'Ignore', mutating: true }],
])('a failed call of the webhook %s is noticed, so that the counters are read', async (name, options) => {
  let hints = 0;
  const listener: Source<unknown> = {
    name: 'listener',
    open: (_, notes, scope) => (scope.hints.on('failed-call', () => hints++), refusingReader(notes, 'it only listens')),
  };
  const scope = { env: world.env, session: cluster.session(), readSecrets: () => Promise.resolve() };
  const readers = openReaders(cluster.target().api, [requests, listener], () => undefined, scope);
  await readers.catchUp(world.signal, 'causes');
  hints = 0;
  await apply(configuration(name, '', { ...options, service: 'missing' }));
  await readers.catchUp(world.signal, 'causes');
  expect(hints).toBe(0);
  const metadata = { generateName: 'hooked-', labels: { hook: name } };
  await poll({ within: 30_000, signal: world.signal }, async () => {
    const configMap = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata });
    await Promise.allSettled([cluster.kubectl(['create', '--filename=-'], configMap)]);
    await readers.catchUp(world.signal, 'causes');
    expect(hints).toBeGreaterThan(0);
  });
});

test("a Secret's value that a refusal quotes does not reach the journal", async () => {
  const value = 'Correct_Horse_Battery_Staple';
  await cluster.kubectl(['create', 'secret', 'generic', 'password', `--from-literal=password=${value}`]);
  const spec = { type: 'ExternalName', externalName: value };
  await expect(apply({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'quoting' }, spec })).rejects.toThrow();
  expect(refusalsOf(await read())).toContainEqual(
    like({ name: 'quoting', message: expect.stringContaining('Invalid value') }),
  );
  expect(readFileSync(journalPath(cluster.session().folder), 'utf8')).not.toContain(value);
});

test('nothing is lost or counted twice when the API server rotates the log', async () => {
  const { api } = cluster.target();
  const send = (path: string, query = {}) =>
    api.get(path, { signal: world.signal, query, headers: { 'user-agent': 'rotating' } }).catch(() => undefined);
  // Each long address is a line of 200 kB.
  for (let round = 0; round < 120; round++) {
    await send('/api/v1/namespaces/default', { padding: 'x'.repeat(200_000) });
    await send('/apis/rotation.test/v1/things');
  }
  expect(await on(controlPlane, 'ls /var/lib/kindguard/*')).toMatch(/^audit-.*\.log$/m);
  for (const session of [cluster.session(), unrecorded()])
    expect(refusalsOf(await read(session))).toContainEqual(like({ group: 'rotation.test', count: 120 }));
});

// kind's own second control plane needs the image of its load balancer. So the worker becomes one, by the same steps.
test('a control plane that joins has a log too, and both are read', async () => {
  const session = unrecorded({ nodes: [controlPlane, worker].map((name) => ({ name, role: 'control-plane' })) });
  expect(blindSpot(await read(session), requests)).toBe(`the API server of ${worker} was started without it`);

  await turnOnAuditLog(world, session);
  const keys = await on(controlPlane, 'cd /etc/kubernetes/pki; tar -c {,etcd/,front-proxy-}ca.* sa.* | base64 -w0');
  const join = parseAllDocuments(await on(worker, 'cat /kind/kubeadm.conf'))
    .map((document) => document.toJS() as { kind: string })
    .find(({ kind }) => kind === 'JoinConfiguration');
  const advertiseAddress = await on(worker, 'hostname -i | tr " " "\n" | grep -m1 -F .');
  await on(
    worker,
    `base64 -d <<<"$1" | tar -x -C /etc/kubernetes/pki
     echo "$2" >/kind/join.conf
     kubeadm join phase control-plane-prepare all --config=/kind/join.conf
     # In newer versions this phase is gone, or succeeds and does nothing.
     kubeadm join phase control-plane-join etcd --config=/kind/join.conf || true
     [ -e /etc/kubernetes/manifests/etcd.yaml ] || kubeadm join phase etcd-join --config=/kind/join.conf`,
    keys,
    stringify({ ...join, controlPlane: { localAPIEndpoint: { advertiseAddress } } }),
  );
  const create = `kubectl --kubeconfig=/etc/kubernetes/admin.conf --server=https://localhost:6443 \
    create configmap "$1" --namespace=nowhere 2>&1 || true`;
  await poll({ within: 60_000, every: 1000, signal: world.signal }, async () =>
    expect(await on(worker, create, 'second')).toContain('"nowhere" not found'),
  );
  const recording = await read(session);
  expect(blindSpot(recording, requests)).toBeUndefined();
  expect(refusalsOf(recording)).toEqual(expect.arrayContaining(['lost', 'second'].map((name) => like({ name }))));
});

test('a paused node is listed as unread, and is read on afterwards', async () => {
  await cluster.docker(['pause', controlPlane]);
  const whilePaused = await read(unrecorded()).finally(() => cluster.docker(['unpause', controlPlane]));
  expect(blindSpot(whilePaused, requests)).toMatch(/paused/);
  await refused('create', 'configmap', 'afterwards', '--namespace=nowhere');
  await eventually((recording) => {
    expect(blindSpot(recording, requests)).toBeUndefined();
    expect(refusalsOf(recording)).toContainEqual(like({ name: 'afterwards' }));
  });
});
