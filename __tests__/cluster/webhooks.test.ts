import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import type { Finding } from '../../src/base/finding.ts';
import { NotYet, poll } from '../../src/base/poll.ts';
import { run } from '../../src/base/process.ts';
import { silentLog } from '../../src/base/world.ts';
import type { Target } from '../../src/kube/target.ts';
import { waitForWebhooks, type WebhookWait } from '../../src/webhooks/wait.ts';
import { startArtifactService } from '../support/artifact-service.ts';
import { useCluster } from '../support/cluster.ts';
import { testImages } from '../support/environment.ts';
import { untilEstablished } from '../support/gated-objects.ts';
import { published } from '../support/findings.ts';
import type { Call } from '../support/sandbox.ts';
import {
  asList,
  configuration,
  convertedDefinition,
  issueCredentials,
  latenessAfterRestart,
  namespace,
  rule,
  serverObjects,
  sharedObjects,
  type HookOptions,
} from '../support/webhook-server.ts';

const cluster = useCluster('webhooks');
const credentials = issueCredentials();
const { caBundle } = credentials;
const otherCa = issueCredentials().caBundle;
const world = { env: process.env, log: silentLog, signal: new AbortController().signal };
const apply = (...objects: object[]) => cluster.kubectl(['apply', '--filename=-'], asList(...objects));
const configMap = (name: string, hook: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, labels: { hook } },
});

async function waitFor(name: string, options: HookOptions, wait: Partial<WebhookWait> = {}): Promise<Finding> {
  await register(configuration(name, caBundle, options));
  const findings = await waitForWebhooks(world, target, { names: [name], within: 30_000, ...wait });
  expect(findings).toHaveLength(1);
  return published(findings)[0]!;
}

/** A busy machine may not get as far as the broken stage in a short wait, so the wait doubles until it does. */
async function expectFailure(
  name: string,
  message: RegExp,
  probe?: WebhookWait['probe'],
  within = 3000,
): Promise<void> {
  const findings = published(await waitForWebhooks(world, target, { names: [name], within, probe }));
  expect(findings).toMatchObject([{ outcome: expect.not.stringMatching(/^pass$/) }]);
  if (within < 40_000 && !message.test(findings[0]!.message)) return expectFailure(name, message, probe, 2 * within);
  expect(findings).toMatchObject([{ outcome: 'fail', message: expect.stringMatching(message) }]);
}

function register(object: object) {
  const plural = `${(object as { kind: string }).kind.toLowerCase()}s`;
  const path = `/apis/admissionregistration.k8s.io/v1/${plural}`;
  return target.api.send('POST', path, { signal: world.signal, body: object });
}

const through = (service: string, trusting: string) => ({
  clientConfig: { service: { namespace, name: service, path: '/allow' }, caBundle: trusting },
});

let target: Target;

beforeAll(async () => {
  target = cluster.target();
  // The first request imports the client library, which Jest refuses among concurrent tests.
  await target.api.get('/version', { signal: world.signal });
  const image = await cluster.publish(testImages.nodejs);
  const onControlPlane = { hostNetwork: true, nodeName: cluster.nodes.controlPlane };
  await cluster.kubectl(['apply', '--filename', join(import.meta.dirname, '../fixtures/webhooks/widgets.yaml')]);
  await apply(
    ...sharedObjects(credentials),
    ...serverObjects('healthy', image),
    ...serverObjects('local', image, 0, onControlPlane),
    ...serverObjects('deaf', image, 3_600_000),
    ...serverObjects('slow-fail', image, 10_000),
    ...serverObjects('slow-ignore', image, 10_000),
    ...serverObjects('unscheduled', image, 0, { nodeSelector: { disk: 'none' } }),
    { apiVersion: 'v1', kind: 'Service', metadata: { name: 'empty', namespace }, spec: { ports: [{ port: 443 }] } },
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'meshed', labels: { mesh: 'on' } } },
    configMap('kept', 'delete-only'),
  );
  const running = ['healthy', 'local', 'deaf'].map((name) => `deployment/${name}`);
  await cluster.kubectl(['wait', `--namespace=${namespace}`, '--for=condition=Available', '--timeout=2m', ...running]);
});

test('with no webhook registered, wait-webhook fails and the guard is silent', async () => {
  const waited = await cluster.kindguard(['wait-webhook', '--within=0s']);
  expect(waited.code).toBe(1);
  expect(waited.findings).toMatchObject([{ message: expect.stringMatching(/^registration: no admission webhook/) }]);
  expect((await cluster.kindguard(['guard', 'webhooks'])).findings).toMatchObject([{ outcome: 'pass' }]);
});

describe('a generated probe', () => {
  const anyObject = { objectSelector: {} };
  const meshed = { namespaceSelector: { matchLabels: { mesh: 'on' } } };
  const expressions = [
    { key: 'tier', operator: 'In', values: ['a', 'b'] },
    { key: 'tier', operator: 'NotIn', values: ['a'] },
    { key: 'watched', operator: 'Exists' },
  ];

  test.concurrent.each<[string, HookOptions, string]>([
    ['allowing', {}, 'CREATE of ConfigMap in default'],
    ['ignoring', { failurePolicy: 'Ignore' }, 'CREATE of ConfigMap in default'],
    ['denying', { path: '/deny' }, 'CREATE of ConfigMap in default'],
    ['mutating', { mutating: true, path: '/mutate', failurePolicy: 'Ignore' }, 'CREATE of ConfigMap in default'],
    ['pods', { rules: rule('CREATE', 'pods'), ...meshed, ...anyObject }, 'CREATE of Pod in meshed'],
    ['cronjobs', { rules: rule('CREATE', 'cronjobs', 'batch') }, 'CREATE of CronJob in default'],
    ['namespaces', { rules: rule('CREATE', 'namespaces'), ...meshed }, 'CREATE of Namespace'],
    ['widgets', { rules: rule('CREATE', 'widgets', 'example.com') }, 'CREATE of Widget in default'],
    ['wildcard', { rules: rule('*', '*', '*') }, 'CREATE of ConfigMap in default'],
    ['expressions', { objectSelector: { matchExpressions: expressions } }, 'CREATE of ConfigMap in default'],
    ['update-only', { rules: rule('UPDATE', 'configmaps') }, 'UPDATE of ConfigMap kept in default'],
    ['delete-only', { rules: rule('DELETE', 'configmaps') }, 'DELETE of ConfigMap kept in default'],
    ['by-url', { clientConfig: { url: 'https://127.0.0.1:8443/allow', caBundle } }, 'CREATE of ConfigMap in default'],
  ])('reaches the webhook "%s"', async (name, options, request) => {
    const finding = await waitFor(name, options);
    expect(finding).toMatchObject({ subject: `${name}.example.com`, message: expect.stringContaining(`(${request})`) });
    expect(finding.outcome).toBe('pass');
  });

  test.concurrent.each<[string, HookOptions, string]>([
    ['exec-only', { rules: rule('CONNECT', 'pods/exec') }, 'cover nothing that has a dry run'],
    ['nowhere', { namespaceSelector: { matchLabels: { no: 'where' } } }, 'no namespace matches'],
    ['picky', { matchConditions: [{ name: 'never', expression: 'false' }] }, 'its matchConditions leave out'],
  ])('cannot reach "%s", and the pass says what it rests on', async (name, options, why) => {
    const { outcome, message } = await waitFor(name, options);
    expect(message).toMatch(/rests on its complete rollout and a verified TLS handshake/);
    expect(message).toContain(why);
    expect(outcome).toBe('pass');
  });
});

const matchConditions = ['a', 'b'].map((name) => ({ name, expression: `object.data.${name} == 'x'` }));

describe('the proof that does not hold', () => {
  const ignore = { failurePolicy: 'Ignore' };

  test.concurrent.each<[string, HookOptions, RegExp]>([
    ['no-pod', { service: 'unscheduled' }, /^rollout: Deployment hooks\/unscheduled: 0 of 1 .*Unschedulable/],
    ['no-service', { service: 'missing' }, /^endpoint: Service hooks\/missing does not exist/],
    ['no-endpoint', { service: 'empty', ...ignore }, /^endpoint: Service hooks\/empty has no ready endpoint/],
    ['not-listening', { service: 'deaf', ...ignore }, /^connection: .* Service hooks\/deaf .*Connection refused/],
    ['wrong-ca', through('healthy', otherCa), /^certificate: .* does not verify against the webhook's caBundle/],
    ['wrong-ca-ignored', { ...through('healthy', otherCa), ...ignore }, /^certificate: .*caBundle/],
    ['no-ca', through('healthy', ''), /^certificate: .* has no caBundle/],
    ['junk-ca', through('healthy', btoa('junk')), /^certificate: .*caBundle holds no PEM certificate/],
    ['wrong-name', { clientConfig: { url: 'https://localhost:8443', caBundle } }, /^certificate: .* not for localhost/],
    ['wrong-path', { path: '/typo' }, /^call: .*could not find the requested resource/],
    ['wrong-path-ignored', { path: '/typo', ...ignore }, /^call: .*could not find the requested resource/],
    ['erring', { matchConditions }, /^call: its matchConditions have an error .*no such key: data/],
    ['erring-ignored', { matchConditions, ...ignore }, /^call: its matchConditions have an error .*Ignore/],
    ['hanging', { path: '/hang', timeoutSeconds: 1, ...ignore }, /^call: .*(deadline exceeded|Timeout)/],
  ])('is named for "%s"', async (name, options, message) => {
    await register(configuration(name, caBundle, options));
    await expectFailure(name, message);
  });
});

describe("a CRD's conversion webhook", () => {
  const waitForConversion = async (definition: ReturnType<typeof convertedDefinition>, within: number) => {
    await apply(definition);
    const { name } = definition.metadata;
    await untilEstablished(cluster, name);
    return waitForWebhooks(world, target, { names: [name], within });
  };

  test.concurrent('is ready when it has converted dry runs', async () => {
    expect(await waitForConversion(convertedDefinition('bolt', caBundle), 30_000)).toMatchObject([
      {
        subject: 'bolts.example.com',
        outcome: 'pass',
        message: expect.stringContaining('(CREATE of Bolt in default)'),
      },
    ]);
    expect(await cluster.kubectl(['logs', `--namespace=${namespace}`, 'deployment/healthy'])).toContain('/convert');
    expect(await cluster.kubectl(['get', 'bolts', '--all-namespaces', '--output=name'])).toBe('');
  });

  test.concurrent('rests on the handshake where only the stored version is served', async () => {
    expect(
      await waitForConversion(convertedDefinition('nail', caBundle, { v2: { served: false } }), 30_000),
    ).toMatchObject([{ outcome: 'pass', message: expect.stringContaining('no call was seen') }]);
  });

  test.concurrent.each<[string, string, HookOptions, RegExp]>([
    ['nut', caBundle, { service: 'deaf' }, /^connection: /],
    ['screw', otherCa, {}, /^certificate: /],
    ['rivet', caBundle, { path: '/typo' }, /^call: .*conversion webhook for .*could not find the requested resource/],
  ])('of a %s is not ready', async (name, trusted, options, message) => {
    const definition = convertedDefinition(name, trusted, options);
    await apply(definition);
    await untilEstablished(cluster, definition.metadata.name);
    await expectFailure(definition.metadata.name, message);
  });

  test.concurrent('is missed in a CRD that has none', async () => {
    const definition = convertedDefinition('pin', caBundle);
    expect(
      await waitForConversion({ ...definition, spec: { ...definition.spec, conversion: undefined as never } }, 0),
    ).toMatchObject([{ outcome: 'fail', message: 'registration: the CRD pins.example.com has no conversion webhook' }]);
  });
});

describe("a user's probe", () => {
  test('that has the fields of the matchConditions reaches the webhook', async () => {
    const object = { ...configMap('whole', 'erring-ignored'), data: { a: 'x', b: 'x' } };
    const wait = { names: ['erring-ignored'], within: 30_000, probe: { object } };
    expect(await waitForWebhooks(world, target, wait)).toMatchObject([{ outcome: 'pass' }]);
  });

  test('is read from a file, and one that cannot match is refused without waiting', async () => {
    const file = join(cluster.sandbox.folder, 'probe.yaml');
    writeFileSync(file, 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: kept, labels: { hook: denying } }\n');
    const wait = (name: string) => cluster.kindguard(['wait-webhook', name, '--probe', file, '--within=1h']);
    const [reached, missed] = await Promise.all([wait('denying.example.com'), wait('allowing')]);
    expect(reached).toMatchObject({ code: 0, findings: [{ outcome: 'pass' }] });
    expect(missed).toMatchObject({ code: 1, findings: [{ message: expect.stringContaining('its objectSelector') }] });
  });

  test('that the server finds invalid is refused without waiting', async () => {
    const object = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { labels: { hook: 'widgets' } } };
    const wait = { names: ['widgets'], within: 3_600_000, probe: { object } };
    expect(await waitForWebhooks(world, target, wait)).toMatchObject([
      { outcome: 'fail', message: expect.stringMatching(/^the probe cannot reach it: .*spec: Required value/) },
    ]);
  });

  test.each([
    ['denying', /"denied":".*not on my watch/],
    ['mutating', /"admitted":.*"mutated":"yes"/],
  ])('shows the reply of "%s" to its expectation', async (name, reply) => {
    const probe = { object: configMap('asked', name), expect: (seen: object) => JSON.stringify(seen) };
    await expectFailure(name, reply, probe);
  });
});

test('a webhook that listens 10 s after its pod is Ready is never reported early, under either policy', async () => {
  await apply(
    configuration('slow-fail', caBundle, { service: 'slow-fail' }),
    configuration('slow-ignore', caBundle, { service: 'slow-ignore', failurePolicy: 'Ignore' }),
  );
  // The old pods answer when the restarts begin.
  expect((await cluster.kindguard(['wait-webhook', 'slow-fail', 'slow-ignore'])).code).toBe(0);
  const lateness = await Promise.all(['slow-fail', 'slow-ignore'].map((name) => latenessAfterRestart(cluster, name)));
  for (const each of lateness) expect(each).toBeGreaterThan(0);
});

test('no probe has changed anything', async () => {
  const calls = await cluster.kubectl(['logs', `--namespace=${namespace}`, 'deployment/healthy']);
  expect(calls).toContain('"dryRun":true');
  expect(calls).not.toContain('"dryRun":false');
  const kept = await cluster.kubectl(['get', 'configmap/kept', '--output=jsonpath={.metadata.labels}']);
  expect(JSON.parse(kept)).toEqual({ hook: 'delete-only' });
});

describe('the webhooks guard', () => {
  const warnings = [
    {
      subject: 'wrong-path-ignored.example.com',
      message: expect.stringMatching(/^2 requests went through unchecked.*\n.*could not find the requested resource/),
    },
    { subject: 'erring-ignored.example.com', message: expect.stringMatching(/^its matchConditions had 2 errors/) },
    { subject: 'wrong-ca.example.com', message: expect.stringMatching(/^1 request failed.*\n.*x509/) },
  ].map((each) => expect.objectContaining({ check: 'webhooks', outcome: 'warn', ...each }) as unknown);
  let ended: Call;
  const ofGuard = (findings: Finding[]) => findings.filter(({ check }) => check === 'webhooks');

  test('does not count the probes that failed above, nor a denial', async () => {
    await expect(apply(configMap('denied', 'denying'))).rejects.toThrow('not on my watch');
    expect((await cluster.kindguard(['guard', 'webhooks'])).findings).toMatchObject([{ outcome: 'pass' }]);
  });

  test("counts the job's own requests, even after the job has deleted the cluster", async () => {
    await apply(
      configMap('one', 'wrong-path-ignored'),
      configMap('two', 'wrong-path-ignored'),
      configMap('lacking', 'erring-ignored'),
    );
    await expect(apply(configMap('three', 'wrong-ca'))).rejects.toThrow('x509');
    const { folder, tools } = cluster.session();
    await poll({ within: 30_000, signal: world.signal }, () =>
      /"source":"webhook-failures".*wrong-ca\.example\.com/.test(readFileSync(join(folder, 'journal.jsonl'), 'utf8'))
        ? Promise.resolve()
        : Promise.reject(new NotYet('the recorder has not sampled the failure')),
    );
    await run(world, tools!.kind, [
      'delete',
      'cluster',
      '--name',
      cluster.name,
      '--kubeconfig',
      join(cluster.sandbox.folder, 'none'),
    ]);

    const service = await startArtifactService(() => Promise.resolve('the name is taken\n::error::forged'));
    ended = await cluster.kindguard(['down', '--job-status=failure'], { env: service.env }).finally(service.close);
    const { findings } = ended;
    expect(ofGuard(findings)).toEqual(expect.arrayContaining(warnings));
    expect(ofGuard(findings)).toHaveLength(3);
  });

  test('is kept in the diagnostics, whose refused upload is only a warning', () => {
    const [upload, ...more] = ended.findings.filter(({ check }) => check === 'diagnostics');
    expect(upload).toMatchObject({ outcome: 'warn', message: expect.stringMatching(/the upload failed.*\n.*\(409\)/) });
    expect(more).toEqual([]);
    const folder = /only in (.*)/.exec(upload!.message)![1]!;
    expect(readFileSync(join(folder, 'results.json'), 'utf8')).toContain('went through unchecked');
    expect(ended.stderr).not.toMatch(/^::/m);
    expect(ended.code).toBe(0);
    expect(() => cluster.session()).toThrow('no cluster named');
  });
});
