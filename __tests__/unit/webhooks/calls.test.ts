import { describe, expect, test } from '@jest/globals';
import { ApiError } from '../../../src/kube/api.ts';
import type { Resource } from '../../../src/kube/discovery.ts';
import { noCalls } from '../../../src/webhooks/admission-counters.ts';
import { judgeCalls, type Calls } from '../../../src/webhooks/calls.ts';
import type { Webhook } from '../../../src/webhooks/configurations.ts';
import type { Reply } from '../../../src/webhooks/probe.ts';

const pods = { group: '', version: 'v1', kind: 'Pod', plural: 'pods', namespaced: true } as Resource;
const webhook = { name: 'a.example.com', type: 'validating', matchPolicy: 'Exact' } as Webhook;

describe('calls', () => {
  const admitted = { admitted: { metadata: { name: 'probe' } } };
  const refused = (code: number, message: string) => ({ refused: new ApiError(code, { message }) });
  const denied = refused(400, 'admission webhook "a.example.com" denied the request: no');
  const judge = (reply: Reply, rise: Partial<Calls['rise']>) =>
    judgeCalls(webhook, {
      probe: { operation: 'CREATE', resource: pods },
      replies: [reply, reply, reply],
      rise: { ...noCalls, ...rise },
    });

  test('count only when each was answered', () => {
    expect(judge(admitted, { answered: 3 })).toBeUndefined();
    expect(() => judge(admitted, {})).toThrow('call: 0 of 3 dry runs');
    expect(() => judge(admitted, { answered: 3, skipped: 1 })).toThrow('let the request through unseen');
    expect(() => judge(admitted, { answered: 3, failed: 1 })).toThrow('1 calls to it failed');
  });

  test('that its matchConditions cannot judge are a fault, and those that they leave out are not', () => {
    expect(() => judge(admitted, { errored: 3, excluded: 3 })).toThrow('call: its matchConditions have an error');
    expect(judge(admitted, { excluded: 3 })).toContain('its matchConditions leave out');
  });

  test('without the counters, need a denial in its own name', () => {
    expect(judge(denied, { blind: 'Forbidden' })).toBeUndefined();
    expect(() => judge(admitted, { blind: 'Forbidden' })).toThrow('Forbidden');
  });

  test.each([
    ['x509: certificate relies on legacy Common Name field', 'certificate'],
    ['no endpoints available for service "hook"', 'endpoint'],
    ['dial tcp 10.96.0.9:443: connect: connection refused', 'connection'],
    ['context deadline exceeded', 'call'],
  ])('that end in "%s" fail the proof of the %s', (reason, proof) => {
    const failure = refused(500, `failed calling webhook "a.example.com": failed to call webhook: ${reason}`);
    expect(() => judge(failure, { failed: 3 })).toThrow(`${proof}: the API server's call failed: ${reason}`);
  });

  test('that another webhook is not ready for are tried again; those that it denies are not', () => {
    expect(() => judge(refused(500, 'failed calling webhook "b": EOF'), {})).toThrow(/^call: .*webhook "b"/);
    expect(judge(refused(500, 'admission webhook "b" denied the request'), {})).toContain('is refused before it');
  });
});
