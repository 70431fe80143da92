import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { parseAllDocuments } from 'yaml';
import type { KubeObject } from '../../src/cluster/objects.ts';
import { useCluster } from '../support/cluster.ts';
import { copyExample, type ExampleCopy } from '../support/examples.ts';
import { installHelmReleaseCrd, playTrace } from '../support/flux-player.ts';
import { readRecording } from '../support/flux-traces.ts';
import type { Call } from '../support/sandbox.ts';

/** A fault that is edited into a copy of an example, and the named step that has to catch it. */
interface Fault {
  edit: Parameters<ExampleCopy['edit']>;
  step: string;
  says: RegExp;
  /** Longer than the step takes when nothing is broken. */
  within: string;
}

const cluster = useCluster('examples');
const copyOf = (name: string) => copyExample(name, mkdtempSync(join(cluster.sandbox.folder, 'examples-')));

// Each example has its own namespace, so they run side by side. The runs of one example take turns.
describe('side by side', () => {
  const agentTurn = pLimit(1);
  const webhookTurn = pLimit(1);
  // `guard` also judges what earlier runs handed to the post step, so the healthy run goes first.
  const fluxTurn = pLimit(1);

  beforeAll(async () => {
    await Promise.all([publish(copyOf('node-agent')), installHelmReleaseCrd(cluster.target().api)]);
  });

  test.concurrent('the node agent passes', () => agentTurn(() => expectToPass('node-agent')));

  test.concurrent('the node agent fails with plain HTTP switched off', () =>
    agentTurn(() =>
      expectToCatch('node-agent', {
        edit: ['bundles/http.yaml', 'plainHttp: true', 'plainHttp: false'],
        step: 'the worker has synced over HTTP',
        says: /synced[^]*pending/,
        within: '4s',
      }),
    ),
  );

  test.concurrent('the node agent fails when it replaces what it should adopt', () =>
    agentTurn(() =>
      expectToCatch('node-agent', {
        edit: ['src/main.mjs', 'if (sameLayers)', 'if (false)'],
        step: 'the matching folder is adopted',
        says: /Adopted[^]*Replaced/,
        within: '4s',
      }),
    ),
  );

  test.concurrent('the restarted webhook passes', () => webhookTurn(() => expectToPass('webhook-restart')));

  test.concurrent('the restarted webhook fails when it never listens again', () =>
    webhookTurn(() =>
      expectToCatch('webhook-restart', {
        edit: ['src/main.mjs', 'await serveWebhook', "if (tier !== 'gold') await serveWebhook"],
        step: 'the new webhook answers',
        says: /no TLS connection.*refused/,
        within: '20s',
      }),
    ),
  );

  test.concurrent('the Flux releases pass, and an add-on that had to retry only warns', async () => {
    const example = copyOf('flux-releases');
    const guard = await fluxTurn(() =>
      playReleases(example, 'demo', { 'cluster-demo-dns': 'retry-on-failure-then-success' }),
    );

    expect(Object.fromEntries(guard.findings.map(({ subject, outcome }) => [subject, outcome]))).toEqual({
      'tenant/cluster-demo': 'pass',
      'tenant/cluster-demo-dns': 'warn',
      'tenant/cluster-demo-storage': 'pass',
      'tenant/nodes-demo-md0': 'pass',
    });
    expect(guard.code).toBe(0);
  });

  test.concurrent('the Flux releases fail when the pool has no strategy', async () => {
    const example = copyOf('flux-releases');
    const pool = 'values: { role: workers }\n';
    example.edit('releases.yaml', `${pool}  install: { strategy: { name: RetryOnFailure } }\n`, pool);

    expectFailures(await fluxTurn(() => playReleases(example, 'lax')), {
      subject: 'tenant/nodes-lax-md0',
      line: example.lineOf('- nodes-${{ env.CLUSTER }}-md0'),
      message: expect.stringContaining('strategy'),
    });
  });

  test.concurrent('the Flux releases fail when an add-on is reinstalled from outside', async () => {
    const example = copyOf('flux-releases');

    expectFailures(
      await fluxTurn(() => playReleases(example, 'torn', { 'cluster-torn-dns': 'outside-helm-uninstall' })),
      {
        subject: 'tenant/cluster-torn-dns',
        line: example.lineOf('# its add-ons'),
      },
    );
  });
});

// `leftovers` looks at the whole cluster, so nothing else may run meanwhile. A run is slow, so one has both faults;
// the healthy one is in examples-workflow.test.ts.
test('the explicit uninstall fails at a forgotten label and at a removed denial', () =>
  expectToCatch(
    'explicit-uninstall',
    {
      edit: ['src/node-state.mjs', 'labels: { [statusLabel(setupName)]: null },', ''],
      step: 'only the state of the tuning is left',
      says: /2 things differ.*(\nlabel\/status.example.com\/base is left.*){2}/,
      within: '3s',
    },
    {
      edit: ['src/validation.mjs', 'if (!next) yield `${name}: uninstall it before removing it`;', ''],
      step: 'removing an installed package is denied',
      says: /the request was allowed/,
      within: '2s',
    },
  ));

async function expectToPass(name: string): Promise<void> {
  const example = copyOf(name);
  expectPassed(example, await check(example, { IMAGE: await publish(example) }));
}

async function expectToCatch(name: string, ...faults: Fault[]): Promise<void> {
  const example = copyOf(name);
  for (const { edit, step, within } of faults) {
    example.edit(...edit);
    example.edit('checks.yaml', `- name: ${step}\n`, `- name: ${step}\n        within: ${within}\n`);
  }

  const call = await check(example, { IMAGE: await publish(example) });

  const failures = faults.map(({ step, says }) => ({
    line: example.lineOf(`- name: ${step}`),
    message: expect.stringMatching(says),
  }));
  expectFailures(call, ...failures);
  expect(call.findings.filter(({ outcome }) => outcome === 'pass')).toHaveLength(
    example.testNames.length - faults.length,
  );
}

function expectPassed(example: ExampleCopy, { findings, code }: Call): void {
  expect(findings).toEqual(example.testNames.map((subject) => expect.objectContaining({ subject, outcome: 'pass' })));
  expect(code).toBe(0);
}

/** These fail in the checks file, and nothing else does. */
function expectFailures({ findings, code }: Call, ...expected: object[]): void {
  const file = expect.stringMatching(/checks\.yaml$/);
  expect(findings.filter(({ outcome }) => outcome === 'fail' || outcome === 'unknown')).toEqual(
    expected.map((fields) => expect.objectContaining({ outcome: 'fail', file, ...fields })),
  );
  expect(code).toBe(1);
}

function check(example: ExampleCopy, env: Record<string, string>): Promise<Call> {
  return cluster.kindguard(['check', example.checksFile], { env });
}

/** The tag follows the content, so a copy whose code was not edited causes no pull and no rollout. */
async function publish({ root }: ExampleCopy): Promise<string> {
  const id = await cluster.docker(['build', '--quiet', root]);
  const image = `${cluster.session().registry!.http!.address}/examples:${id.slice(-12)}`;
  await cluster.docker(['tag', id, image]);
  await cluster.docker(['push', image]);
  return image;
}

/** Stands in for Flux with its recordings, by default of a clean install. Runs the file's test, then judges its guard. */
async function playReleases(example: ExampleCopy, parent: string, recordings: Record<string, string> = {}) {
  const manifests = example.read('releases.yaml').replaceAll('${{ env.CLUSTER }}', parent);
  for (const document of parseAllDocuments(manifests)) {
    const { metadata, spec } = document.toJS() as KubeObject & { spec: object };
    const { steps } = readRecording(recordings[metadata.name] ?? 'clean-install');
    await playTrace(cluster.target().api, { spec, steps }, { namespace: 'tenant', name: metadata.name });
  }
  const env = { CLUSTER: parent };
  expectPassed(example, await check(example, env));
  const guard = await cluster.kindguard(['guard', 'helmreleases', `--checks=${example.checksFile}`], { env });
  return { ...guard, findings: guard.findings.filter(({ subject }) => subject.includes(`-${parent}`)) };
}
