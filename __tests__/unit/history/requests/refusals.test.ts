import { describe, expect, test } from '@jest/globals';
import { refusalsOf } from '../../../../src/history/requests/refusals.ts';
import { byControlPlane, start, type Sent } from '../../../support/audit-lines.ts';
import { recordingOf, requested } from '../../../support/cause-recordings.ts';

const refusalsIn = (...sent: Sent[]) => refusalsOf(recordingOf(60, requested(...sent)));
const times = (count: number, each: (index: number) => Sent) => Array.from({ length: count }, (_, at) => each(at));

const forbidden: Sent = { code: 403, decision: 'forbid', message: 'configmaps is forbidden: User cannot create it' };
const absent = (name: string, kind = 'configmaps'): Sent => ({
  code: 404,
  message: `${kind} "${name}" not found`,
  details: { name, kind },
});
const exists: Sent = { name: 'a', code: 409, reason: 'AlreadyExists', message: 'configmaps "a" already exists' };
const invalid = (name: string): Sent => ({
  name,
  code: 422,
  message: `ConfigMap "${name}" is invalid: data: Too long`,
});
const overQuota = (pod: string, used = 1): Sent => ({
  ...byControlPlane('replicaset-controller'),
  resource: 'pods',
  code: 403,
  message: `pods "${pod}" is forbidden: exceeded quota: small, used: pods=${used}`,
});

describe('refusals', () => {
  test.each<[string, Sent, object]>([
    ['RBAC', forbidden, { isUnauthorised: true, by: { program: 'manager', podUid: 'pod-1' } }],
    ['a watch', { ...forbidden, verb: 'watch' }, { verb: 'watch' }],
    ['a lease', { ...forbidden, verb: 'update', group: 'coordination.k8s.io', resource: 'leases' }, {}],
    ['an impersonated user', { ...forbidden, as: 'tenant' }, { by: { user: 'tenant', podUid: 'pod-1' } }],
    ['admission', overQuota('web-5d8f7-x7k2p'), { isUnauthorised: false }],
    ['validation', invalid('a'), { name: 'a' }],
    ['a bad request', { code: 400, message: 'strict decoding error: unknown field "spec.replica"' }, {}],
    ['a stale token', { code: 401, message: 'Unauthorized' }, { by: { user: '', address: '10.244.1.2' } }],
    ['a large object', { code: 413, message: 'Request entity too large: limit is 3145728' }, {}],
    ['a slow webhook', { code: 500, message: 'failed calling webhook "a.b": context deadline exceeded' }, {}],
    ["a webhook's own code", { code: 409, message: 'admission webhook "a.b" denied the request: taken' }, {}],
    ['a dead APIService', { verb: 'list', code: 503 }, { message: expect.stringContaining('unable to handle') }],
    ['a kind that is not served', { verb: 'list', code: 404 }, { message: expect.stringContaining('could not find') }],
    ['a missing namespace', absent('shop', 'namespaces'), {}],
    ['an object that exists', exists, {}],
    ['a field of another manager', { verb: 'patch', code: 409, message: 'Apply failed with 1 conflict: …' }, {}],
    ['a disruption budget', { resource: 'pods', subresource: 'eviction', code: 429, message: 'Cannot evict' }, {}],
  ])('keeps %s', (_, sent, expected) => {
    expect(refusalsIn(sent)).toMatchObject([{ code: sent.code, count: 1, firstAt: start, ...expected }]);
  });

  test.each<[string, Sent]>([
    ['a success', { code: 201 }],
    ['a conflict', { verb: 'update', code: 409, reason: 'Conflict', message: 'the object has been modified' }],
    ...['get', 'delete', 'patch'].map((verb): [string, Sent] => [`${verb} of nothing`, { verb, ...absent('a') }]),
    ['delete of no namespace', { verb: 'delete', resource: 'namespaces', name: 'a', ...absent('a', 'namespaces') }],
    ['an expired version', { verb: 'list', code: 410 }],
    ['a cache that fills', { verb: 'watch', code: 429, message: 'storage is (re)initializing' }],
    ['a cache that lags', { verb: 'list', code: 504, message: 'Timeout: Too large resource version: 9, current: 8' }],
    ['a terminating namespace', { code: 403, message: 'unable to create new content because it is being terminated' }],
    ['a client that left', { code: 504, message: 'request did not complete in time - context canceled' }],
    ["a pod's own answer", { verb: 'get', resource: 'services', subresource: 'proxy', code: 500 }],
  ])('leaves out %s', (_, sent) => expect(refusalsIn(sent)).toEqual([]));

  test('a bare 404 for an object of a kind that has answered is routine', () => {
    const metrics: Sent = { verb: 'get', group: 'metrics.k8s.io', resource: 'pods', name: 'a' };
    expect(refusalsIn({ ...metrics, code: 404 })).toHaveLength(1);
    expect(refusalsIn({ ...metrics, name: 'b' }, { ...metrics, code: 404 })).toEqual([]);
  });

  test('repeats are one entry, with the time between the last two bursts', () => {
    expect(refusalsIn(...[0, 0.1, 4, 12, 12.25].map((at) => ({ ...forbidden, at })))).toMatchObject([
      { count: 5, firstAt: start, lastAt: start + 12_250, lastGap: 8000 },
    ]);
  });

  test.each<[string, Sent[], number[]]>([
    ['generated names', [overQuota('web-5d8f7-x7k2p'), overQuota('web-5d8f7-bbcdz', 2), overQuota('web-5d8f7-')], [3]],
    ["a client's random names", [invalid('run-x7k2p'), invalid('run-bbcdz')], [2]],
    ['names with a time', [invalid('run-29384756'), invalid('run-29384757')], [2]],
    ['two ReplicaSets', [overQuota('web-5d8f7-x7k2p'), overQuota('web-6c9b4-x7k2p')], [1, 1]],
    ['two objects', [invalid('db-0'), invalid('db-1')], [1, 1]],
    ['two pods', [forbidden, { ...forbidden, pod: 'pod-2' }], [1, 1]],
    ['two causes', [invalid('a'), { ...invalid('a'), message: 'ConfigMap "a" is invalid: immutable' }], [1, 1]],
  ])('folds %s', (_, sent, counts) => expect(refusalsIn(...sent)).toMatchObject(counts.map((count) => ({ count }))));

  const named = { ...forbidden, verb: 'get', name: 'a' };
  const listing = { ...forbidden, verb: 'list' };
  test.each<[string, Sent, Sent, boolean]>([
    ['the same request', invalid('a'), { name: 'a' }, true],
    ['a create that now has its name', forbidden, { name: 'a' }, true],
    ['that of a new pod', forbidden, { pod: 'pod-2' }, true],
    ['a get that is allowed and finds nothing', named, { verb: 'get', name: 'a', ...absent('a') }, true],
    ['a watch in the place of a list', listing, { verb: 'watch', query: '?sendInitialEvents=true' }, true],
    ['an update of what existed', exists, { verb: 'update', name: 'a' }, true],
    ['a renewed token', { code: 401 }, {}, true],
    ['another name', invalid('a'), { name: 'b' }, false],
    ['another user', forbidden, { user: 'admin' }, false],
    ['another namespace', forbidden, { namespace: 'other' }, false],
    ['a list where the watch is refused', { ...forbidden, verb: 'watch' }, { verb: 'list' }, false],
    ['an update where the create is refused', forbidden, { verb: 'update', name: 'a' }, false],
    ['a dry run', invalid('a'), { name: 'a', query: '?dryRun=All' }, false],
  ])('success: %s', (_, refused, later, settles) => {
    expect(refusalsIn(refused, { ...later, at: 5 }).map(({ succeededAt }) => succeededAt)).toEqual([
      settles ? start + 5000 : undefined,
    ]);
  });

  test('a new refusal undoes a success, but not an older one from another control plane', () => {
    const mended = [forbidden, { at: 5 }];
    expect(refusalsIn(...mended, { ...forbidden, at: 4 })).toMatchObject([{ succeededAt: start + 5000 }]);
    expect(
      refusalsIn(...mended, { ...forbidden, at: 6 }).map(({ count, succeededAt }) => [count, succeededAt]),
    ).toEqual([[2, undefined]]);
  });

  test('of many objects of one kind, the rest are folded into one', () => {
    const word = (index: number) => index.toString(4).replaceAll(/\d/g, (digit) => 'aiou'.charAt(Number(digit)));
    const refusals = refusalsIn(...times(500, (index) => invalid(word(index))));
    expect(refusals).toMatchObject([...times(50, () => ({ code: 422 })), { count: 450 }]);
  });
});

test('a missing namespace is a refusal even where its words were withheld', () => {
  const withheld = { name: 'b', code: 404, reason: 'NotFound', details: { name: 'shop', kind: 'namespaces' } };
  expect(refusalsIn({ name: 'a', code: 201 }, { at: 1, ...withheld })).toMatchObject([{ name: 'b', code: 404 }]);
});
