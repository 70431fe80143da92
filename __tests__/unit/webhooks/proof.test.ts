import { describe, expect, test } from '@jest/globals';
import { ApiError } from '../../../src/kube/api.ts';
import type { Resource } from '../../../src/kube/discovery.ts';
import { noCalls, parseAdmissionCounters } from '../../../src/webhooks/admission-counters.ts';
import { judgeBackend, type Backend } from '../../../src/webhooks/backend.ts';
import { judgeCalls, type Calls } from '../../../src/webhooks/calls.ts';
import type { Webhook } from '../../../src/webhooks/configurations.ts';
import type { Reply } from '../../../src/webhooks/probe.ts';
import { covers } from '../../../src/webhooks/rules.ts';
import { schemaSample, type Schema } from '../../../src/webhooks/schema-sample.ts';

const pods = { group: '', version: 'v1', kind: 'Pod', plural: 'pods', namespaced: true } as Resource;
const webhook = { name: 'a.example.com', type: 'validating', matchPolicy: 'Exact' } as Webhook;

test('the counters tell an answer from a failure, whatever its code', () => {
  const labels = 'name="a.example.com",operation="CREATE"';
  const page = `# HELP
apiserver_admission_match_condition_exclusions_total{kind="policy",${labels},type="admit"} 64
apiserver_admission_match_condition_exclusions_total{kind="webhook",${labels},type="admit"} 32
apiserver_admission_webhook_fail_open_count{name="a.example.com",type="admit"} 1
apiserver_admission_webhook_rejection_count{error_type="calling_webhook_error",${labels},type="validating"} 2
apiserver_admission_webhook_rejection_count{error_type="no_error",${labels},rejection_code="500",type="validating"} 4
apiserver_admission_webhook_request_total{code="200",${labels},rejected="false",type="validating"} 1e+06
apiserver_admission_webhook_request_total{code="500",${labels},rejected="true",type="validating"} 4
apiserver_admission_webhook_request_total{code="503",${labels},rejected="false",type="admit"} 1
process_start_time_seconds 1.70000000025e+09`;
  expect(parseAdmissionCounters(page)).toEqual({
    server: 1_700_000_000_250,
    webhooks: new Map([
      ['mutating a.example.com', { ...noCalls, skipped: 1, excluded: 32 }],
      ['validating a.example.com', { ...noCalls, failed: 2, answered: 1_000_004 }],
    ]),
  });
});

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

describe('a backend', () => {
  const ref = { namespace: 'apps', name: 'hook' };
  const spec = { clusterIP: '10.96.0.9', ports: [{ name: 'https', port: 443 }] };
  const pod = (host: string, conditions = {}) => ({ addresses: [host], conditions, targetRef: { name: host } });
  const judge = (endpoints: object[] | null, change: object = {}) => {
    const ports = [
      { name: 'metrics', port: 8080 },
      { name: 'https', port: 9443 },
    ];
    const slices = [{ addressType: 'IPv4', ports, endpoints }];
    const backend = { service: { spec: { ...spec, ...change } }, slices, rollouts: [] } as unknown as Backend;
    return judgeBackend(backend, ref).map(({ host, port }) => `${host}:${port}`);
  };

  test('is tried through its Service and, of several replicas, at each', () => {
    expect(judge([pod('a'), pod('b', { ready: false })])).toEqual(['10.96.0.9:443']);
    expect(judge([pod('a'), pod('b')])).toEqual(['10.96.0.9:443', 'a:9443', 'b:9443']);
    expect(judge([], { externalName: 'example.com' })).toEqual(['example.com:443']);
  });

  test.each<[object[] | null, object, RegExp]>([
    [[pod('a'), pod('b', { ready: true, terminating: true })], {}, /^rollout: the old pod b/],
    [null, {}, /^endpoint: .*no ready endpoint/],
    [[pod('a')], { ports: [{ port: 9443 }] }, /^endpoint: .*no port 443, only 9443/],
    [[pod('a')], { clusterIP: 'None' }, /^endpoint: .*headless/],
  ])('with %j and %j is not ready', (endpoints, change, problem) => {
    expect(() => judge(endpoints, change)).toThrow(problem);
  });
});

test.each<[object, string, boolean]>([
  [{}, '', true],
  [{}, 'status', false],
  [{ resources: ['*'] }, 'status', false],
  [{ resources: ['pods/*'] }, '', true],
  [{ resources: ['*/status'] }, 'status', true],
  [{ scope: 'Cluster' }, '', false],
  [{ apiVersions: ['v2'] }, '', false],
  [{ operations: ['CREATE'] }, '', false],
])('a rule with %j covers an update of a pod\'s "%s": %s', (change, subresource, expected) => {
  const rules = [{ operations: ['*'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], ...change }];
  expect(covers({ ...webhook, rules }, pods, 'UPDATE', subresource)).toBe(expected);
});

test.each<[Schema, unknown]>([
  [{ type: 'number', minimum: 0, maximum: 1, exclusiveMaximum: true }, 0.5],
  [{ type: 'integer', maximum: -2 }, -2],
  [{ type: 'string', pattern: String.raw`^v\d+\.\d+\.\d+$` }, 'v1.0.0'],
  [{ type: 'string', pattern: '(?i)go-only' }, 'probe'],
  [{ type: 'string', maxLength: 2 }, 'pr'],
  [{ type: 'object', properties: { a: { type: 'boolean' }, b: {} }, oneOf: [{ required: ['a'] }] }, { a: false }],
  [{ type: 'object', minProperties: 1, additionalProperties: { type: 'string' } }, { probe: 'probe' }],
])('the sample of %j is %j', (schema, sample) => {
  expect(schemaSample(schema)).toEqual(sample);
});
