import { describe, expect, test } from '@jest/globals';
import { requestsOfTheJob } from '../../../src/recording/sources/requests.ts';
import { auditLine, byControlPlane, start, type Sent } from '../../support/audit-lines.ts';

const requestsIn = (lines: string[]) =>
  requestsOfTheJob(lines, start).flatMap(({ by, requests }) => requests.map((each) => ({ ...each, by })));
const keptOf = (...sent: Sent[]) => requestsIn(sent.map(auditLine));
const lineWith = (sent: Sent, fields: object) => JSON.stringify({ ...JSON.parse(auditLine(sent)), ...fields });

const forbidden: Sent = { code: 403, decision: 'forbid', message: 'configmaps is forbidden: User cannot create it' };
const replicaSets = { ...byControlPlane('replicaset-controller'), resource: 'pods' };

test.each<[string, Sent, object]>([
  ['a success', { code: 201, name: 'a' }, { verb: 'create', namespace: 'shop', name: 'a', failure: undefined }],
  [
    'who was refused, and why',
    forbidden,
    {
      decision: 'forbid',
      failure: { message: forbidden.message },
      by: { user: 'system:serviceaccount:shop:manager', program: 'manager', agent: 'manager/v0.0.0', podUid: 'pod-1' },
    },
  ],
  ['a refused watch', { ...forbidden, verb: 'watch' }, { verb: 'watch' }],
  ['a lease', { ...forbidden, verb: 'update', group: 'coordination.k8s.io', resource: 'leases' }, { verb: 'update' }],
  ['an impersonated user', { ...forbidden, as: 'tenant' }, { by: { user: 'tenant', podUid: 'pod-1' } }],
  ['a stale token', { code: 401 }, { decision: undefined, by: { user: '', address: '10.244.1.2' } }],
  ['what is absent', { code: 404, details: { kind: 'namespaces' } }, { failure: { details: { kind: 'namespaces' } } }],
  ['a namespace, which is in none', { code: 200, resource: 'namespaces', name: 'shop' }, { namespace: undefined }],
  [
    'a query without its paging',
    { code: 200, query: '?limit=5&labelSelector=a&continue=b' },
    { query: 'labelSelector=a' },
  ],
  ['a write that the control plane is refused', { ...replicaSets, code: 403 }, { decision: 'allow' }],
  ['what the control plane deletes', { ...replicaSets, code: 200, verb: 'delete' }, { verb: 'delete' }],
])('keeps %s', (_, sent, expected) => {
  expect(keptOf(sent)).toMatchObject([{ at: start, code: sent.code, ...expected }]);
});

test.each<[string, Sent]>([
  ["the cluster's start", { ...forbidden, at: -1 }],
  ['an anonymous request', { ...forbidden, user: 'system:anonymous' }],
  ["kindguard's own", { ...forbidden, agent: 'kindguard' }],
  ["one for kindguard's pods", { ...replicaSets, code: 403, namespace: 'kindguard' }],
  ["a pod's dry run", { code: 422, query: '?fieldManager=kubectl&dryRun=All' }],
  ["the control plane's read", { ...replicaSets, verb: 'list', code: 500 }],
  ["the control plane's write that went through", replicaSets],
  ['the second line of a refused watch', { ...forbidden, verb: 'watch', stage: 'ResponseComplete' }],
])('leaves out %s', (_, sent) => expect(keptOf(sent)).toEqual([]));

test("keeps only the code of the job's dry run, since its refusal may quote a value", () => {
  const dryRun = { pod: '', code: 422, message: 'hunter2 is too short', query: '?dryRun=All' };
  expect(keptOf(dryRun).map(({ code, failure }) => [code, failure])).toEqual([[422, undefined]]);
});

test('damaged lines are passed over', () => {
  const lines = ['', 'null', '{"stage":', '{"objectRef":{}}', '\0\0'];
  expect(requestsIn([...lines, auditLine(forbidden)])).toHaveLength(1);
});

test('the lines of several control planes are put in order', () => {
  expect(keptOf({ at: 2, name: 'b' }, { at: 1, name: 'a' }).map(({ name }) => name)).toEqual(['a', 'b']);
});

test('only the webhooks that changed the object are named', () => {
  const call = (webhook: string, mutated: boolean) => JSON.stringify({ configuration: 'all', webhook, mutated });
  const annotations = {
    'mutation.webhook.admission.k8s.io/round_0_index_0': call('idle.example.com', false),
    'mutation.webhook.admission.k8s.io/round_0_index_1': call('sidecar.example.com', true),
  };
  expect(requestsIn([lineWith(replicaSets, { annotations })])).toMatchObject([{ mutatedBy: ['sidecar.example.com'] }]);
});

test('a watch is noted when it starts, and with that time when it ends', () => {
  const requestReceivedTimestamp = new Date(start + 1000).toISOString();
  const end = lineWith({ verb: 'watch', at: 9, stage: 'ResponseComplete' }, { requestReceivedTimestamp });
  expect(requestsIn([auditLine({ verb: 'watch', at: 1 }), end])).toMatchObject([
    { at: start + 1000, startedAt: undefined },
    { at: start + 9000, startedAt: start + 1000 },
  ]);
});

describe('repeats', () => {
  const get: Sent = { verb: 'get', name: 'a' };

  test('a repeated read is one entry, with its count and its first and last time', () => {
    expect(keptOf(get, { ...get, at: 1 }, { ...get, name: 'b', at: 2 }, { ...get, at: 3 })).toMatchObject([
      { name: 'a', count: 3, at: start, lastAt: start + 3000 },
      { name: 'b' },
    ]);
  });

  test.each<[string, Sent[], number[]]>([
    ['another answer in between', [get, get, { ...get, code: 404 }, get], [2, 1, 1]],
    ['two pods', [get, { ...get, pod: 'pod-2' }], [1, 1]],
    ['two selectors', ['a', 'b', 'a'].map((app) => ({ verb: 'list', query: `?labelSelector=${app}` })), [2, 1]],
    ['two pages', ['a', 'b'].map((page) => ({ verb: 'list', query: `?continue=${page}` })), [2]],
    ['writes', [1, 2].map(() => ({ verb: 'patch', name: 'a' })), [1, 1]],
    ['renewals of a lease', [1, 2].map(() => ({ verb: 'update', resource: 'leases', name: 'a' })), [2]],
  ])('%s', (_, sent, counts) => expect(keptOf(...sent).map(({ count = 1 }) => count)).toEqual(counts));
});
