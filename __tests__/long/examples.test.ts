import { beforeAll, expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { parseAllDocuments } from 'yaml';
import type { KubeObject } from '../../src/kube/objects.ts';
import { explained } from '../support/cause-cases.ts';
import { examplesOn, expectFailures, expectPassed } from '../support/example-runs.ts';
import type { ExampleCopy } from '../support/examples.ts';
import { installHelmReleaseCrd, playTrace } from '../support/flux-player.ts';
import { readRecording } from '../support/flux-traces.ts';
import { useSharedCluster } from '../support/shared-cluster.ts';

// Each example has its own namespace, so they run side by side. The explicit uninstall, whose `leftovers` looks at the
// whole cluster, is in long/examples-workflow.test.ts.
const cluster = useSharedCluster();
const { copyOf, check, publish } = examplesOn(cluster);
// `guard` also judges what earlier runs handed to the post step, so the healthy run goes first.
const fluxTurn = pLimit(1);

beforeAll(async () => {
  await Promise.all([publish(copyOf('node-agent')), installHelmReleaseCrd(cluster.target().api)]);
});

const activeCauses = async (namespace: string) =>
  (await explained(cluster, `--namespace=${namespace}`)).causes.filter(({ active }) => active);

test.concurrent.each([
  ['node-agent', 'node-agent'],
  ['webhook-restart', 'labeller'],
])('%s passes, with no active cause', async (name, namespace) => {
  const example = copyOf(name);
  expectPassed(example, await check(example, { IMAGE: await publish(example) }));
  expect(await activeCauses(namespace)).toEqual([]);
});

test.concurrent('the Flux releases pass, and an add-on that had to retry only warns', async () => {
  const example = copyOf('flux-releases');
  const { causes, ...guard } = await fluxTurn(async () => ({
    ...(await playReleases(example, 'demo', { 'cluster-demo-dns': 'retry-on-failure-then-success' })),
    causes: await activeCauses('tenant'),
  }));

  expect(Object.fromEntries(guard.findings.map(({ subject, outcome }) => [subject, outcome]))).toEqual({
    'tenant/cluster-demo': 'pass',
    'tenant/cluster-demo-dns': 'warn',
    'tenant/cluster-demo-storage': 'pass',
    'tenant/nodes-demo-md0': 'pass',
  });
  expect([guard.code, causes]).toEqual([0, []]);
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
    await fluxTurn(() => playReleases(example, 'lost', { 'cluster-lost-dns': 'outside-helm-uninstall' })),
    {
      subject: 'tenant/cluster-lost-dns',
      line: example.lineOf('# its add-ons'),
    },
  );
});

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
