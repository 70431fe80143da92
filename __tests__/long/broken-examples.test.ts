import { beforeAll, describe, expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { useCluster } from '../support/cluster.ts';
import { examplesOn, expectFailures } from '../support/example-runs.ts';
import type { ExampleCopy } from '../support/examples.ts';

/** A fault that is edited into a copy of an example, and the named step that has to catch it. */
interface Fault {
  edit: Parameters<ExampleCopy['edit']>;
  step: string;
  says: RegExp;
  /** Longer than the step takes when nothing is broken. */
  within: string;
}

const cluster = useCluster('broken-examples');
const { copyOf, check, publish } = examplesOn(cluster);

beforeAll(() => publish(copyOf('node-agent')));

// Each example has its own namespace, so they run side by side. The runs of one example take turns.
describe('side by side', () => {
  const agentTurn = pLimit(1);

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

  test.concurrent('the restarted webhook fails when it never listens again', () =>
    expectToCatch('webhook-restart', {
      edit: ['src/main.mjs', 'await serveWebhook', "if (tier !== 'gold') await serveWebhook"],
      step: 'the new webhook answers',
      says: /no TLS connection.*refused/,
      within: '20s',
    }),
  );
});

// `leftovers` looks at the whole cluster, so nothing else may run meanwhile. A run is slow, so one has both faults.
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
