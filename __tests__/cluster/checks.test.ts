import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import type { Finding } from '../../src/base/finding.ts';
import type { Environment } from '../../src/base/world.ts';
import { resultsFile } from '../../src/report/results.ts';
import { checksFixture, expectAsCommented, expectationsOf } from '../support/checks-expectations.ts';
import { testImages } from '../support/environment.ts';
import type { Call } from '../support/sandbox.ts';
import { useSharedCluster } from '../support/shared-cluster.ts';
import { asList, configuration, issueCredentials, serverObjects, sharedObjects } from '../support/webhook-server.ts';

const cluster = useSharedCluster();
const env: Environment = {
  SCRATCH: cluster.sandbox.folder,
  LOCAL_IMAGE: testImages.busybox,
  PASSWORD: 'from-the-environment',
};

test('the checks input ran when the cluster was ready', () => {
  const { findings } = JSON.parse(readFileSync(resultsFile(cluster.session()), 'utf8')) as { findings: Finding[] };
  expect(findings.filter(({ file }) => file === checksFixture('at-start'))).toMatchObject([
    { check: 'checks', subject: 'the cluster is ready', outcome: 'pass' },
  ]);
});

describe('on the nodes', () => {
  sideBySide(['nodes'], async () => {
    [env.BUSYBOX, env.NODEJS] = await Promise.all([testImages.busybox, testImages.nodejs].map(cluster.publish));
  });
});

describe('in namespaces of their own', () => {
  sideBySide(['objects', 'workloads', 'pages', 'admission'], async () => {
    const credentials = issueCredentials();
    const hooks = [
      configuration('mutates', credentials.caBundle, { mutating: true, path: '/mutate' }),
      configuration('denies', credentials.caBundle, { path: '/deny' }),
      configuration('unserved', credentials.caBundle, { service: 'none' }),
    ];
    await cluster.kubectl(
      ['apply', '-f', '-'],
      asList(...sharedObjects(credentials), ...serverObjects('healthy', env.NODEJS!), ...hooks),
    );
  });
});

// Apart from the others: a step with `within: 0s` has one short look, for which two cores must have room.
describe('where a pass would be false', () => sideBySide(['logs', 'readiness', 'absence', 'expressions']));

test('an object is absent from a namespace that only the recorder has seen', async () => {
  const step = '{ object: { of: pod/web, absent: true }, namespace: case-brief, within: 5s }';
  const file = cluster.sandbox.write('recorded.yaml', `tests: [{ name: gone, steps: [${step}] }]`);
  expect(await cluster.kubectl(['get', 'namespace/case-brief', '--ignore-not-found'])).toBe('');
  expect((await cluster.kindguard(['check', file])).findings).toMatchObject([{ outcome: 'pass' }]);
});

describe('a run that is stopped reverts, runs finally and names the step that hung', () => {
  const file = checksFixture('interrupted');
  const dataOf = async (name: string) =>
    JSON.parse(await cluster.kubectl(['get', 'cm', name, '-ojsonpath={.data}'])) as unknown;
  const reported = (cause: string) => [
    {
      subject: 'hangs',
      outcome: 'unknown',
      line: 7,
      message: expect.stringMatching(`${cause}.*cm/never does not exist`),
    },
    { subject: 'hangs', outcome: 'skipped', line: 11 },
    { subject: 'comes later', outcome: 'skipped' },
  ];

  test('after its timeout', async () => {
    const { code, findings } = await cluster.kindguard(['check', file], { env: { TIMEOUT: '4s', NAME: 'timed-out' } });
    expect({ code, findings }).toMatchObject({ code: 1, findings: reported('timeout of 4s ran out') });
    expect(await dataOf('timed-out')).toEqual({ a: 'original', cleaned: 'up' });
  });

  test('after a signal', async () => {
    const running = cluster.sandbox.start(['check', file], { env: { TIMEOUT: '5m', NAME: 'signalled' } });
    await cluster.kubectl(['wait', 'cm/signalled', '--for=create', '--timeout=30s']);
    await cluster.kubectl(['wait', 'cm/signalled', '--for=jsonpath={.data.a}=patched', '--timeout=30s']);
    running.kill('SIGTERM');
    const { exitCode, stdout } = await running;
    expect(exitCode).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      findings: [{ outcome: 'unknown', message: expect.stringContaining('SIGTERM') }, {}, {}],
    });
    expect(await dataOf('signalled')).toEqual({ a: 'original', cleaned: 'up' });
  });
});

test('--context runs the steps that need no session, and the others are unknown', async () => {
  const { kubeconfig, context } = cluster.target();
  const file = cluster.sandbox.write(
    'borrowed.yaml',
    `guards: { helmreleases: { select: [app] } }
tests:
  - { name: api and nodes, steps: [object: { of: 'node/\${{ nodes.worker }}' }, file: { node: worker, path: /etc }] }
  - { name: registry, steps: [registryCa: {}] }`,
  );
  const stranger = { KUBECONFIG: kubeconfig, KINDGUARD_HOME: `${cluster.sandbox.folder}/elsewhere` };
  const { findings } = await cluster.kindguard(['check', file, `--context=${context}`], { env: stranger });
  expect(findings.map(({ subject, outcome }) => [subject, outcome])).toEqual([
    ['guards', 'skipped'],
    ['api and nodes', 'pass'],
    ['registry', 'unknown'],
  ]);
});

describe('with the cluster to itself', () => sideBySide(['leftovers']));

describe('with a node, then the API server, paused', () => sideBySide(['unreachable']));

/** Runs the fixtures at once, and holds each of their tests to its comments. */
function sideBySide(fixtures: string[], prepare?: () => Promise<void>): void {
  let calls: Call[];
  beforeAll(async () => {
    await prepare?.();
    calls = await Promise.all(fixtures.map((name) => cluster.kindguard(['check', checksFixture(name)], { env })));
  });
  for (const [index, fixture] of fixtures.entries()) {
    test.each(expectationsOf(fixture))('$name', (expectation) =>
      expectAsCommented(calls[index]!, fixture, expectation),
    );
  }
}
