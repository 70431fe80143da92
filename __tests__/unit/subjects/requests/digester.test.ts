import { describe, expect, test } from '@jest/globals';
import { Digester, requestsOfTheJob } from '../../../../src/subjects/requests/digester.ts';
import { refusalLimits } from '../../../../src/subjects/requests/refusals.ts';
import { rewritingLimits, type Version } from '../../../../src/subjects/requests/rewritings.ts';
import { auditLine, byControlPlane, start, type Sent } from '../../../support/audit-lines.ts';

function feed(digester: Digester, sent: Sent[], filter = (text: string) => text): Digester {
  digester.add(requestsOfTheJob(sent.map(auditLine), start), filter);
  return digester;
}
const taken = (digester: Digester, which: 'news' | 'all' = 'all') => digester.take(which).map(([, each]) => each);
const digestOf = (...sent: Sent[]) => taken(feed(new Digester(), sent));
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
    ['admission', overQuota('web-5d8f7-x7k2p'), { isUnauthorised: false, generateName: 'web-5d8f7-' }],
    ['validation', invalid('a'), { name: 'a' }],
    [
      'only a fixed phrase of what Flux is refused',
      { ...invalid('a'), as: 'kustomize-controller' },
      { message: 'the server refused an object as invalid' },
    ],
    ['a bad request', { code: 400, message: 'strict decoding error: unknown field "spec.replica"' }, {}],
    ['a stale token', { code: 401, message: 'Unauthorized' }, { by: { user: '', address: '10.244.1.2' } }],
    ['a large object', { code: 413, message: 'Request entity too large: limit is 3145728' }, {}],
    ['a slow webhook', { code: 500, message: 'failed calling webhook "a.b": context deadline exceeded' }, {}],
    ["a webhook's own code", { code: 409, message: 'admission webhook "a.b" denied the request: taken' }, {}],
    ['a dead APIService', { verb: 'list', code: 503 }, { message: expect.stringContaining('unable to handle') }],
    ['a kind that is not served', { verb: 'list', code: 404 }, { message: expect.stringContaining('could not find') }],
    ['a missing namespace', absent('shop', 'namespaces'), { generateName: undefined }],
    ['an object that exists', exists, {}],
    ['a field of another manager', { verb: 'patch', code: 409, message: 'Apply failed with 1 conflict: …' }, {}],
    ['a disruption budget', { resource: 'pods', subresource: 'eviction', code: 429, message: 'Cannot evict' }, {}],
  ])('keeps %s', (_, sent, expected) => {
    expect(digestOf(sent)).toMatchObject([{ type: 'refusal', code: sent.code, count: 1, firstAt: start, ...expected }]);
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
    ["the cluster's start", { ...forbidden, at: -1 }],
    ['an anonymous request', { ...forbidden, user: 'system:anonymous' }],
    ["kindguard's own", { ...forbidden, agent: 'kindguard' }],
    ["one for kindguard's pods", { ...overQuota('probe-x7k2p'), namespace: 'kindguard' }],
    ['a dry run', { ...invalid('a'), query: '?fieldManager=kubectl&dryRun=All' }],
    ["the control plane's read", { ...byControlPlane('job-controller'), verb: 'list', code: 500 }],
    ['the second line of a watch', { ...forbidden, verb: 'watch', stage: 'ResponseComplete' }],
  ])('leaves out %s', (_, sent) => expect(digestOf(sent)).toEqual([]));

  test('a bare 404 for an object of a kind that has answered is routine', () => {
    const metrics: Sent = { verb: 'get', group: 'metrics.k8s.io', resource: 'pods', name: 'a' };
    expect(digestOf({ ...metrics, code: 404 })).toHaveLength(1);
    expect(digestOf({ ...metrics, name: 'b' }, { ...metrics, code: 404 })).toEqual([]);
  });

  test('damaged lines are passed over', () => {
    const lines = ['', 'null', '{"stage":', '{"objectRef":{}}', '\0\0'];
    expect(requestsOfTheJob([...lines, auditLine(forbidden)], start)).toHaveLength(1);
  });

  test('repeats are one entry, with the time between the last two bursts', () => {
    expect(digestOf(...[0, 0.1, 4, 12, 12.25].map((at) => ({ ...forbidden, at })))).toMatchObject([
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
  ])('folds %s', (_, sent, counts) => expect(digestOf(...sent)).toMatchObject(counts.map((count) => ({ count }))));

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
    expect(digestOf(refused, { ...later, at: 5 })).toMatchObject([{ succeededAt: settles ? start + 5000 : undefined }]);
  });

  test('a new refusal undoes a success, but not an older one from another control plane', () => {
    const digester = feed(new Digester(), [forbidden, { at: 5 }]);
    expect(taken(feed(digester, [{ ...forbidden, at: 4 }]))).toMatchObject([{ succeededAt: start + 5000 }]);
    expect(taken(feed(digester, [{ ...forbidden, at: 6 }]))).toMatchObject([{ count: 3, succeededAt: undefined }]);
  });

  test('what only happens again is no news, and is not lost', () => {
    const digester = feed(new Digester(), [forbidden]);
    expect(taken(digester, 'news')).toHaveLength(1);
    expect(taken(feed(digester, [{ ...forbidden, at: 1 }]), 'news')).toEqual([]);
    expect(taken(digester)).toMatchObject([{ count: 2 }]);
    expect(taken(feed(digester, [{ at: 2 }]), 'news')).toHaveLength(1);
  });

  test('the text is filtered before it is clipped', () => {
    const message = `${'x'.repeat(refusalLimits.message - 5)}hunter2hunter2 and more`;
    const digester = feed(new Digester(), [{ code: 422, message }], (text) => text.replace('hunter2hunter2', '***'));
    expect(taken(digester)).toMatchObject([{ message: expect.stringMatching(/^x{995}\*\*\* …$/) }]);
  });

  test('many objects of one kind leave room for others, and the whole is bounded', () => {
    const word = (index: number) => index.toString(4).replaceAll(/\d/g, (digit) => 'aiou'.charAt(Number(digit)));
    const digester = feed(
      new Digester(),
      times(500, (index) => invalid(word(index))),
    );
    expect(taken(digester)).toMatchObject([...times(refusalLimits.alike, () => ({ code: 422 })), { count: 450 }]);
    expect(digester.isFull).toBe(false);
    feed(
      digester,
      times(refusalLimits.all, (index) => ({ ...forbidden, namespace: word(index) })),
    );
    expect(taken(digester)).toHaveLength(refusalLimits.all - refusalLimits.alike - 1);
    expect(digester.isFull).toBe(true);
  });
});

describe('interests', () => {
  const widgets = { group: 'example.com', resource: 'widgets' };
  test.each<[string, Sent[], object[]]>([
    ['a watch', [{ ...widgets, verb: 'watch' }], [{ ...widgets, writes: false, by: { podUid: 'pod-1' } }]],
    [
      'a write of the status, and a watch',
      [
        { ...widgets, verb: 'patch', subresource: 'status' },
        { ...widgets, verb: 'watch' },
      ],
      [{ writes: true, writesStatus: true }],
    ],
    ['a custom kind under k8s.io', [{ group: 'gateway.networking.k8s.io', verb: 'watch' }], [{ type: 'interest' }]],
    ['a get', [{ ...widgets, verb: 'get' }], []],
    ['the job', [{ ...widgets, pod: '' }], []],
    ['built-in kinds', [{}, { group: 'apps' }, { group: 'networking.k8s.io' }], []],
  ])('%s', (_, sent, expected) => expect(digestOf(...sent)).toMatchObject(expected));
});

describe('rewritings', () => {
  const patch: Sent = { verb: 'patch', name: 'settings' };
  const changing = (turn: number): Version => ({ resourceVersion: String(turn), generation: 1 });

  /** Eight turns of five seconds, each with these writes once a second and a look at what is due. */
  function play(writes: Sent[], versionAt: (turn: number) => Version) {
    const digester = new Digester();
    for (let turn = 0; turn < 8; turn++) {
      feed(
        digester,
        writes.flatMap((sent) => times(5, (second) => ({ ...sent, at: turn * 5 + second }))),
      );
      for (const target of digester.rewritings.due(start + (turn + 1) * 5000))
        digester.rewritings.looked(target, versionAt(turn));
    }
    return taken(digester);
  }

  test('two pods that undo each other', () => {
    const writers = [{ podUid: 'pod-1' }, { podUid: 'pod-2' }];
    expect(play([patch, { ...patch, pod: 'pod-2' }], changing)).toMatchObject([
      { type: 'rewriting', name: 'settings', count: 80, firstAt: start, lastAt: start + 39_000, writers },
    ]);
  });

  test('one look that finds no change does not end it', () => {
    expect(play([patch], (turn) => changing(turn === 6 ? 5 : turn))).toMatchObject([{ lastAt: start + 39_000 }]);
  });

  const deployment = { ...patch, group: 'apps', resource: 'deployments' };
  const rollout = { ...deployment, ...byControlPlane('deployment-controller'), subresource: 'status' };
  test("a Deployment's spec that keeps changing", () => {
    expect(play([deployment, rollout], (turn) => ({ ...changing(turn), generation: turn }))).toMatchObject([
      { resource: 'deployments', subresource: undefined, writers: [{ program: 'manager' }] },
    ]);
  });

  const lock = { 'control-plane.alpha.kubernetes.io/leader': '{}' };
  test.each<[string, Sent[], (turn: number) => Version]>([
    ['patches that change nothing', [patch], () => changing(1)],
    ['a change now and then', [patch], (turn) => changing(Math.floor(turn / 2))],
    ['idle patches during a rollout', [deployment, rollout], changing],
    ['conflicts', [{ ...patch, code: 409 }], changing],
    ['a Lease', [{ ...patch, group: 'coordination.k8s.io', resource: 'leases' }], changing],
    ['an Event', [{ ...patch, resource: 'events' }], changing],
    ['a node', [{ ...patch, resource: 'nodes' }], changing],
    ['a lock in a ConfigMap', [patch], (turn) => ({ ...changing(turn), annotations: lock })],
  ])('not %s', (_, writes, versionAt) => expect(play(writes, versionAt)).toEqual([]));

  test('a heartbeat every five seconds is never looked at', () => {
    const digester = feed(
      new Digester(),
      times(100, (index) => ({ ...patch, at: index * 5 })),
    );
    expect(digester.rewritings.due(start + 496_000)).toEqual([]);
  });

  test('many hot objects take turns', () => {
    const { rewritings } = feed(
      new Digester(),
      times(400, (index) => ({ ...patch, name: `map-${index % 20}` })),
    );
    const names = [0, 1].flatMap(() => {
      const due = rewritings.due(start);
      expect(due).toHaveLength(rewritingLimits.looks);
      for (const target of due) rewritings.looked(target, changing(1));
      return due.map(({ name }) => name);
    });
    expect(new Set(names).size).toBe(20);
  });
});
