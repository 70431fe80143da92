import { expect, test } from '@jest/globals';
import type { Session } from '../../../src/session/session.ts';
import { readOwnFailures } from '../../../src/webhooks/own-calls.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();

test("a damaged record of kindguard's own calls gives the lines that are whole", () => {
  const whole = { server: 1, webhook: 'validating/a', kind: 'failed', from: 0, to: 1, requests: 1 };
  sandbox.write('own-webhook-failures.jsonl', `{"server":\nnull\n${JSON.stringify(whole)}\n{"ser`);
  expect(readOwnFailures({ folder: sandbox.folder } as Session)).toEqual([whole]);
});
