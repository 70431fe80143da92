import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { silentLog } from '../../../src/base/world.ts';
import type { Target } from '../../../src/kube/target.ts';
import type { Session } from '../../../src/session/session.ts';
import { countOwnCalls, ownOrdinals, readOwnFailures } from '../../../src/webhooks/own-calls.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();

test("a damaged record of kindguard's own calls gives the lines that are whole", () => {
  const whole = { server: 1, webhook: 'validating/a', kind: 'failed', from: 0, to: 1, requests: 1 };
  sandbox.write('own-webhook-failures.jsonl', `{"server":\nnull\n${JSON.stringify(whole)}\n{"ser`);
  expect(readOwnFailures({ folder: sandbox.folder } as Session)).toEqual([whole]);
});

describe('a probe of a webhook whose two matchConditions have errors', () => {
  const configuration = { metadata: { name: 'a' }, webhooks: [{ name: 'a', matchConditions: [{}, {}] }] };
  const listed = () => Promise.resolve({ items: [configuration] });
  const counter =
    'apiserver_admission_match_condition_evaluation_errors_total{kind="webhook",name="a",type="validate"}';

  /** Gives the errors that are put down to it. `send` gets the means to raise the counter. */
  async function excused(
    list: () => Promise<unknown>,
    send: (count: () => void, wait: AbortController) => Promise<void>,
  ) {
    let errors = 0;
    const text = () => Promise.resolve(`\nprocess_start_time_seconds 1\n${counter} ${errors}\n`);
    const session = { folder: mkdtempSync(join(sandbox.folder, 'session-')) } as Session;
    const wait = new AbortController();
    const world = { env: {}, log: silentLog, signal: wait.signal };
    const target = { api: { text, list }, session } as unknown as Target;
    await Promise.allSettled([
      countOwnCalls(
        world,
        target,
        () => 1,
        () => send(() => (errors += 2), wait),
      ),
    ]);
    return ownOrdinals(readOwnFailures(session));
  }

  test('is not held against the job if the deadline cuts it short, and the server counts it later', async () => {
    const cutShort = (count: () => void, wait: AbortController) => {
      setTimeout(count, 50);
      wait.abort(new Error('no answer came in time'));
      return Promise.reject(new Error('cut short'));
    };
    expect(await excused(listed, cutShort)).toEqual([1, 2]);
  });

  test('nor if the webhooks cannot be listed afterwards', async () => {
    expect(
      await excused(
        () => Promise.reject(new Error('busy')),
        (count) => Promise.try(count),
      ),
    ).toEqual([1, 2]);
  });
});
