import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { loadImages } from '../support/cause-cases.ts';
import { testImages } from '../support/environment.ts';
import { applyIn, definitionOf, untilEstablished } from '../support/gated-objects.ts';
import { useSharedCluster } from '../support/shared-cluster.ts';

const cluster = useSharedCluster();
const { kindguard, kubectl, sandbox } = cluster;
const made: string[] = [];

const template = (script: string, spec: object = {}, container: object = {}) => ({
  metadata: { labels: { app: 'web' } },
  spec: {
    terminationGracePeriodSeconds: 0,
    containers: [{ name: 'main', image: testImages.busybox, command: ['sh', '-c', script], ...container }],
    ...spec,
  },
});
const sleeps = 'exec sleep 3600';
const object = (apiVersion: string, kind: string, fields: object) => ({
  apiVersion,
  kind,
  metadata: { name: 'it' },
  ...fields,
});
const workload = (kind: string, template: object, spec: object = {}) =>
  object('apps/v1', kind, { spec: { selector: { matchLabels: { app: 'web' } }, template, ...spec } });

const nowhere = workload('DaemonSet', template(sleeps, { nodeSelector: { 'kubernetes.io/os': 'linx' } }));
const misdirected = object('v1', 'Service', { spec: { selector: { app: 'wbe' }, ports: [{ port: 80 }] } });
const once = (script: string) => template(script, { restartPolicy: 'Never' });

async function create(namespace: string, ...objects: object[]): Promise<string> {
  made.push(namespace);
  await applyIn(cluster, namespace, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, ...objects);
  return `--namespace=${namespace}`;
}

const wait = (inNamespace: string, within: string) => kindguard(['wait', inNamespace, `--within=${within}`]);

const failure = (words: string) => ({
  code: 1,
  findings: [{ outcome: 'fail', message: expect.stringContaining(words) }],
});

beforeAll(async () => {
  await applyIn(cluster, 'default', definitionOf('Gadget', 'judged.example.com', false));
  await Promise.all([loadImages(cluster, testImages.busybox), untilEstablished(cluster, 'gadgets.judged.example.com')]);
});
afterAll(() => kubectl(['delete', 'namespace', '--wait=false', '--ignore-not-found', ...made]));

/** Starts a Job that is removed as soon as it ends, once a wait has seen it. */
async function waitForBriefJob(namespace: string, script: string, ...others: object[]) {
  const spec = { suspend: true, backoffLimit: 0, ttlSecondsAfterFinished: 0, template: once(script) };
  const inNamespace = await create(namespace, object('batch/v1', 'Job', { spec }), ...others);
  const waiting = sandbox.start(['wait', inNamespace, '--within=1h', '--format=text']);
  await new Promise((resolve) =>
    waiting.stderr.on('data', (chunk: Buffer) => chunk.includes('is suspended') && resolve(undefined)),
  );
  await kubectl(['patch', 'job/it', inNamespace, '--patch={"spec":{"suspend":false}}']);
  return waiting;
}

test.concurrent('fails at once for a Job that fails, though its time to live removes it', async () => {
  expect(await waitForBriefJob('job-ttl', 'exit 1', workload('Deployment', template(sleeps)))).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('job-ttl/job/it failed'),
  });
});

test.concurrent('passes for a Job that completes, though its time to live leaves the namespace empty', async () => {
  expect(await waitForBriefJob('job-done', 'true')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('1 object ready'),
  });
});

test.concurrent('fails for a crash loop with a readiness probe', async () => {
  const readinessProbe = { exec: { command: ['true'] }, periodSeconds: 1 };
  const inNamespace = await create(
    'probe-crash',
    workload('Deployment', template('sleep 2; exit 1', {}, { readinessProbe })),
  );
  expect(await wait(inNamespace, '20s')).toMatchObject(failure('still waiting for probe-crash/deployment/it'));
});

test.concurrent('fails for a bare ReplicaSet that cannot make pods', async () => {
  const refused = workload('ReplicaSet', template(sleeps, { serviceAccountName: 'absent' }));
  expect(await wait(await create('bare-replicas', refused), '8s')).toMatchObject(failure('"absent" not found'));
});

test.concurrent('waits for an OnDelete StatefulSet until its old pod has been replaced', async () => {
  const running = (script: string) =>
    workload('StatefulSet', template(script), { updateStrategy: { type: 'OnDelete' } });
  const inNamespace = await create('on-delete', running(sleeps));
  await kubectl([
    'wait',
    'statefulset/it',
    inNamespace,
    '--for=jsonpath={.status.availableReplicas}=1',
    '--timeout=2m',
  ]);
  await applyIn(cluster, 'on-delete', running('exec sleep 7200'));
  expect(await wait(inNamespace, '8s')).toMatchObject(failure('with OnDelete, old pods stay'));
  await kubectl(['delete', 'pod/it-0', inNamespace]);
  expect(await wait(inNamespace, '2m')).toMatchObject({ code: 0 });
});

test.concurrent('a DaemonSet on no node and a Service with no pod fail alone, and warn beside a workload', async () => {
  const inNamespace = await create('no-pods', nowhere, misdirected);
  const alone = await wait(inNamespace, '8s');
  expect(alone).toMatchObject(failure('no-pods/daemonset/it: it fits no node'));
  expect(alone).toMatchObject(failure('no-pods/service/it: it selects no pod'));
  await applyIn(cluster, 'no-pods', workload('Deployment', template(sleeps)));
  expect(await wait(inNamespace, '2m')).toMatchObject({
    code: 0,
    findings: [{ outcome: 'warn' }, { outcome: 'warn' }, { outcome: 'pass' }],
  });
});

test.concurrent('passes a namespace with only a CronJob', async () => {
  const spec = { schedule: '0 0 1 1 *', suspend: true, jobTemplate: { spec: { template: once('true') } } };
  expect(await wait(await create('cron-only', object('batch/v1', 'CronJob', { spec })), '1m')).toMatchObject({
    code: 0,
  });
});

test.concurrent('counts what it could not judge, and waits for a deletion of any kind', async () => {
  const gadget = object('judged.example.com/v1', 'Gadget', {});
  const held = object('v1', 'ConfigMap', { metadata: { name: 'it', finalizers: ['example.com/hold'] } });
  const inNamespace = await create('unjudged', gadget, held);
  expect(await wait(inNamespace, '1m')).toMatchObject({
    code: 0,
    findings: [{ outcome: 'skipped' }, { message: expect.stringMatching(/^0 objects ready .*, and 1 not judged$/) }],
  });
  await kubectl(['delete', 'configmap/it', inNamespace, '--wait=false']);
  const { stdout } = await wait(inNamespace, '8s');
  await kubectl(['patch', 'configmap/it', inNamespace, '--patch={"metadata":{"finalizers":null}}']);
  expect(stdout).toContain('unjudged/configmap/it: it is being deleted');
});

test.concurrent(
  'the helm step fails for a chart that renders nothing, and passes one with only a CRD or a hook',
  async () => {
    const note = (hook: string) =>
      JSON.stringify(object('v1', 'ConfigMap', { metadata: { name: hook, annotations: { 'helm.sh/hook': hook } } }));
    const charts = {
      empty: {
        'templates/off.yaml': '# Switched off.\n{{ if .Values.on }}kind: Pod{{ end }}',
        'templates/test.yaml': note('test'),
      },
      crd: { 'crds/crd.yaml': JSON.stringify(definitionOf('Charted', 'judged.example.com', false)) },
      hook: { 'templates/hook.yaml': note('post-install') },
    };
    for (const [name, files] of Object.entries(charts)) {
      sandbox.write(`sparse/${name}/Chart.yaml`, `{ apiVersion: v2, name: ${name}, version: 1.0.0 }`);
      for (const [path, text] of Object.entries(files)) sandbox.write(`sparse/${name}/${path}`, text);
    }
    await create('sparse-charts');
    const tests = Object.keys(charts).map((name) => ({ name, steps: [{ helm: { release: name, chart: name } }] }));
    const file = sandbox.write('sparse/checks.yaml', JSON.stringify({ namespace: 'sparse-charts', tests }));
    const { findings } = await kindguard(['check', file]);
    expect(Object.fromEntries(findings.map((each) => [each.subject, each]))).toMatchObject({
      empty: { outcome: 'fail', message: expect.stringContaining('rendered no object') },
      crd: { outcome: 'pass' },
      hook: { outcome: 'pass' },
    });
  },
);

// By itself, since so short a wait needs the machine to answer quickly.
test('passes a pod that has become Ready just before the deadline', async () => {
  const inNamespace = await create('just-ready', workload('Deployment', template(sleeps)));
  await kubectl(['rollout', 'status', 'deployment/it', inNamespace, '--timeout=2m']);
  expect(await wait(inNamespace, '3s')).toMatchObject({ code: 0 });
});
