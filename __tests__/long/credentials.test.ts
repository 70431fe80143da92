import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from '@jest/globals';
import { poll } from '../../src/base/poll.ts';
import { journalPath, readJournal } from '../../src/recording/journal.ts';
import { signalBackground } from '../../src/session/background.ts';
import { useCluster } from '../support/cluster.ts';
import { ensureImage } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';
import { unpacked } from '../support/leaks/search.ts';
import { plantCredentials } from '../support/planted-credentials.ts';
import type { CallOptions } from '../support/sandbox.ts';
import { asList } from '../support/webhook-server.ts';

const { secrets, variables, text, leaksIn } = await plantCredentials(Number(process.env.SEED ?? 1));

beforeAll(() => ensureImage(testImages.busybox));
const cluster = useCluster('credentials', ['--workers=0', '--registry=false', `--load-images=${testImages.busybox}`]);
const { sandbox, kubectl } = cluster;
sandbox.env.DEPLOY_TOKEN = variables.job;

const object = (kind: string, name: string, fields: object, apiVersion = 'v1') => ({
  apiVersion,
  kind,
  metadata: { name },
  ...fields,
});
const apply = (...objects: object[]) => kubectl(['apply', '-f', '-'], asList(...objects));
const secret = (name: string, value: string) => object('Secret', name, { stringData: { value } });

const pod = (name: string, script: string) =>
  object('Pod', name, {
    metadata: { name, annotations: { note: text('annotation') } },
    spec: {
      terminationGracePeriodSeconds: 0,
      volumes: [{ name: 'texts', configMap: { name: 'texts' } }],
      containers: [
        {
          name: 'main',
          image: testImages.busybox,
          imagePullPolicy: 'Never',
          command: ['sh', '-c', script],
          workingDir: '/texts',
          volumeMounts: [{ name: 'texts', mountPath: '/texts' }],
          env: [{ name: 'API_TOKEN', value: variables.pod }],
        },
      ],
    },
  });

const admission = (kind: string, spec: object) => object(kind, 'says', { spec }, 'admissionregistration.k8s.io/v1');
const refused = object('ConfigMap', 'refused', { data: { why: text('refusal').replaceAll('\n', ' ') } });

beforeAll(async () => {
  await apply(secret('kept', secrets.kept), secret('deleted', secrets.deleted), secret('rotated', secrets.rotated));
  await apply(secret('rotated', 'another value'));
  await kubectl(['delete', 'secret', 'deleted']);
  const texts = Object.fromEntries(['log', 'crash', 'exit', 'page', 'data'].map((name) => [name, `${text(name)}\n`]));
  await apply(
    // The runtime splits this line within the value.
    object('ConfigMap', 'texts', {
      // With its keys, these make the marks at the ends of the texts public.
      metadata: { name: 'texts', labels: { seen: 'annotation' } },
      data: { ...texts, split: `${'.'.repeat(16_384 - 16)}${secrets.kept} seen-split\n` },
    }),
    pod('talks', 'cat split log; httpd -f -p 8080'),
    pod('crashes', 'cat crash; cat exit >/dev/termination-log; exit 1'),
    object('Event', 'said', {
      involvedObject: { kind: 'Pod', namespace: 'default', name: 'talks' },
      ...{ type: 'Warning', reason: 'Said', message: text('event'), lastTimestamp: '2099-01-01T00:00:00Z' },
    }),
    admission('ValidatingAdmissionPolicy', {
      matchConstraints: {
        resourceRules: [
          {
            apiGroups: [''],
            apiVersions: ['v1'],
            operations: ['CREATE'],
            resources: ['configmaps'],
            resourceNames: ['refused'],
          },
        ],
      },
      validations: [{ expression: 'false', messageExpression: 'string(object.data.why)' }],
    }),
    admission('ValidatingAdmissionPolicyBinding', { policyName: 'says', validationActions: ['Deny'] }),
  );
  sandbox.write('refused.json', JSON.stringify(refused));
  sandbox.write('said', text('command'));
  await kubectl(['wait', 'pod/talks', '--for=condition=Ready', '--timeout=90s']);
  await kubectl([
    'wait',
    'pod/crashes',
    '--for=jsonpath={.status.containerStatuses[0].lastState.terminated}',
    '--timeout=90s',
  ]);
});

let runs = 0;

/** Runs each step as a test of its own, as on a runner, and gives all that was printed and summarized. */
async function check(
  steps: object[],
  options: { timeout?: string; signal?: true; flags?: string[] } & CallOptions = {},
) {
  const name = `run-${runs++}`;
  const tests = [{ run: `touch ${name}.began` }, ...steps].map((step, index) => ({
    name: `step ${index}`,
    steps: [step],
  }));
  const file = sandbox.write(`${name}.yaml`, JSON.stringify({ timeout: options.timeout, tests }));
  const summary = sandbox.write(`${name}.md`, '');
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary, ...options.env };
  const running = sandbox.start(['check', file, ...(options.flags ?? [])], { format: options.format ?? 'github', env });
  if (options.signal) {
    await poll({ within: 60_000, every: 100, signal: new AbortController().signal }, () =>
      Promise.try(() => readFileSync(join(sandbox.folder, `${name}.began`))),
    );
    await sleep(4000);
    running.kill('SIGTERM');
  }
  const { exitCode, stdout, stderr } = await running;
  return { code: exitCode, output: stdout + stderr + readFileSync(summary, 'utf8') };
}

const waitsForLog = { log: { of: 'pod/talks', contains: 'never said' }, within: '5m' };

const failing = [
  { ...waitsForLog, within: '0s' },
  { log: { of: 'pod/talks', contains: 'seen-split', absent: true }, within: '0s' },
  { object: { of: 'pod/crashes', match: { status: { containerStatuses: [] } } }, within: '0s' },
  { object: { of: 'cm/texts', match: { data: { data: 'other' } } }, within: '0s' },
  { object: { of: 'cm/texts', expr: 'object.data.data == "other"' }, within: '0s' },
  { event: { for: 'pod/talks', reason: 'Other' }, within: '0s' },
  { http: { pod: 'talks', port: 8080, path: '/page', contains: 'never said' }, within: '3s' },
  { run: 'cat said; exit 1' },
  { run: 'cat said >&2; exit 1' },
  { run: 'kubectl get cm texts -o json | grep \'"data": "\'; exit 1' },
  { run: { node: 'control-plane', copy: { said: '/said' }, command: 'cat /said; exit 1' } },
  { file: { node: 'control-plane', path: '/said', contains: 'never said' }, within: '0s' },
  { run: 'kubectl create -f refused.json' },
];

const seenIn = (output: string) => [...new Set(output.match(/(?<=seen-)[a-z]+/g))];

test.concurrent('after a pass', async () => {
  const { code, output } = await check([
    { log: { of: 'pod/talks', contains: 'seen-log' } },
    { run: 'cat said; cat said >&2' },
  ]);
  expect([code, leaksIn(output)]).toEqual([0, []]);
});

test.concurrent.each(['github', 'json'] as const)('after a failure, as %s', async (format) => {
  const { code, output } = await check(failing, { format });
  expect([code, leaksIn(output)]).toEqual([1, []]);
  expect(seenIn(output)).toEqual(
    expect.arrayContaining(['log', 'split', 'crash', 'event', 'data', 'page', 'command', 'refusal']),
  );
});

test.concurrent.each([
  ['a timeout', { timeout: '8s' }],
  ['a signal', { signal: true }],
] as const)('after %s', async (_, options) => {
  const { code, output } = await check([waitsForLog], options);
  expect([code, leaksIn(output)]).toEqual([1, []]);
  expect(seenIn(output)).toContain('log');
});

test('where the Secrets cannot be listed, no log is quoted', async () => {
  const config = JSON.parse(await kubectl(['config', 'view', '--raw', '-ojson'])) as { users: { user: object }[] };
  const token = await kubectl(['create', 'token', 'default']);
  await kubectl(['create', 'rolebinding', 'viewer', '--clusterrole=view', '--serviceaccount=default:default']);
  config.users[0]!.user = { token };
  const env = {
    KUBECONFIG: sandbox.write('viewer', JSON.stringify(config)),
    KINDGUARD_HOME: join(sandbox.folder, 'other'),
  };
  const flags = [`--context=${cluster.session().context}`];
  const { output } = await check([{ ...waitsForLog, within: '1s' }], { env, flags });
  expect(leaksIn(output)).toEqual([]);
  expect(output).toMatch(/lacks "never said"[^]*not quoted.*forbidden/);
});

/** Each file that has a credential in it, with those. */
const leaksUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .flatMap((file) =>
      leaksIn(unpacked(readFileSync(file, 'utf8'))).map((leak) => `${relative(folder, file)}: ${leak}`),
    );

test('in the causes, the diagnostics, the journal and the results', async () => {
  const html = join(sandbox.folder, 'report.html');
  const calls = await Promise.all(
    [['guard'], ['explain'], ['explain', `--html=${html}`], ['wait', '--within=2s']].map((args) =>
      cluster.kindguard(args, { format: 'text' }),
    ),
  );
  const out = join(sandbox.folder, 'out');
  await cluster.kindguard(['diagnose', `--out=${out}`]);
  const shown =
    calls.map(({ stdout, stderr }) => stdout + stderr).join('') +
    (existsSync(html) ? unpacked(readFileSync(html, 'utf8')) : '');
  expect([...leaksIn(shown), ...leaksUnder(out), ...leaksUnder(cluster.session().folder)]).toEqual([]);

  const read = (path: string) => readFileSync(join(out, path), 'utf8');
  const pods = `kind/${cluster.nodes.controlPlane}/pods`;
  const talks = readdirSync(join(out, pods)).find((name) => name.startsWith('default_talks'))!;
  expect(read(`${pods}/${talks}/main/0.log`)).toMatch(/\[(?:redacted|hidden \d+)\] seen-split/);
  expect(seenIn(read('describe/pods.txt'))).toContain('exit');
  expect(seenIn(read('journal.jsonl'))).toContain('crash');
  expect((await readJournal(journalPath(out))).flaw).toBeUndefined();
});

test('once the recorder is dead, no log is quoted or read', async () => {
  signalBackground(cluster.session().folder, 'recorder', 'SIGKILL');
  const out = join(sandbox.folder, 'late');
  const [{ output }] = await Promise.all([
    check([{ ...waitsForLog, within: '0s' }]),
    cluster.kindguard(['diagnose', `--out=${out}`]),
  ]);
  expect(leaksIn(output)).toEqual([]);
  expect(output).toMatch(/lacks "never said"[^]*not quoted.*recorder/);
  // Only what the recorder had filtered is there.
  expect(leaksUnder(join(out, 'pods'))).toEqual([]);
  // Events and annotations are no logs, and are still filtered of all that can be known.
  expect(leaksUnder(out).filter((leak) => !/^(events|describe\/pods).txt: (deleted|rotated)$/.test(leak))).toEqual([]);
  expect(seenIn(readFileSync(join(out, 'describe/pods.txt'), 'utf8'))).toEqual(['annotation']);
});
