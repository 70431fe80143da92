// What a failed test did can look like something else.
import { describe, expect, test } from '@jest/globals';
import { baselineOf } from '../../../src/baseline/reduce.ts';
import { explain } from '../../../src/causes/explain.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import type { Test } from '../../../src/suites/test.ts';
import {
  at,
  backingOff,
  blamedIn,
  causesIn,
  changed,
  gone,
  object,
  pod,
  recordingOf,
  requested,
  running,
  seen,
  waiting,
  type Made,
} from '../../support/cause-recordings.ts';
import { byOperator, bySuite, operator, polled, settings, suiteTest, widget } from '../../support/suite-recordings.ts';

type Entries = (SourceEntry | SourceEntry[])[];

const small = widget('shop', { spec: { size: 1 } });
const made = settings('shop', { size: '1' });
const sized = (size: string) => changed(made, { data: { size } });
const created = (second: number, each: Made) => [...bySuite(second, 'create', each), seen(second, each)];
const story = [operator, created(10, small), byOperator(10.2, 'create', made), seen(10.2, made)];
const notFound = { code: 404, reason: 'NotFound', details: { name: 'a', kind: 'configmaps' } };

const failed = (more?: Partial<Test>) => suiteTest('failed', 1, 21, { failedAt: at(20.01), ...more });
const causeOf = (entries: Entries, ...tests: Test[]) => blamedIn(recordingOf(40, ...entries), { tests }).join('\n');

test('a wait that succeeded is not why the next assertion failed', () => {
  const [starting, ready] = [pod('shop/web', running(2, false)), pod('shop/web', running(2))];
  const entries = [created(2, starting), polled(2, 20, ready), seen(19.9, ready)];
  const [cause] = causesIn(recordingOf(40, ...entries), { tests: [failed()] });
  expect(cause).toMatchObject({ reason: 'not-as-asserted' });
  expect(cause?.tests?.[0]?.did).toBe('It read shop/pod/web 73 times in 18s.');
});

describe('an object that is deleted while another test ends', () => {
  const deletion = [bySuite(14.1, 'delete', made), gone(14.1, made), polled(14.25, 20, made, notFound)];
  const other = (more?: Partial<Test>) => suiteTest('passed', 8, 14.5, { name: 'cleans up', ...more });

  test('was deleted by this test, if that had just seen what it waited for', () => {
    const entries = [...story, polled(12, 14, made), seen(13.9, sized('2')), ...deletion];
    expect(causeOf(entries, other(), failed())).toContain('it was deleted by the test');
  });

  test('or if the other has a namespace of its own', () => {
    const entries = [...story, polled(12, 14, made), ...deletion];
    expect(causeOf(entries, other({ namespace: 'blog' }), failed())).toContain('it was deleted by the test');
  });

  test('was deleted by the other, if this one was waiting for it and it has no namespace', () => {
    const role = object('ClusterRole.rbac.authorization.k8s.io', 'a');
    const wide = { namespace: '' };
    const entries = [
      [seen(1, role), ...polled(12, 14, role, wide), ...bySuite(14.1, 'delete', role, wide), gone(14.1, role)],
      polled(14.25, 20, role, { ...notFound, ...wide }),
    ];
    expect(causeOf(entries, other({ namespace: 'blog', end: at(19) }), failed())).toContain('another test deleted it');
  });

  test('was deleted by the other, if that had made it', () => {
    expect(causeOf([...story, ...deletion], other(), failed({ start: at(13) }))).toContain('another test deleted it');
  });
});

describe('a request that the API server only passes on', () => {
  const web = pod('shop/web', waiting('ErrImagePull', 'not found'), { labels: { app: 'web' } }, 'Pending');
  const service = object('Service', 'shop/web', { spec: { selector: { app: 'web' }, ports: [{ port: 80 }] } });

  test.each([
    [web, { subresource: 'log', code: 400, message: 'container "main" in pod "web" is waiting to start' }],
    [service, { subresource: 'proxy', name: 'http:web:80', code: 503, message: 'no endpoints available for service' }],
  ])('fails for what is behind it: %#', (target, request) => {
    const entries = [seen(2, web), seen(2, service), bySuite(20, 'get', target, request)];
    expect(causeOf(entries, failed({ message: request.message }))).toMatch(/^shop\/pod\/web: it cannot pull[^\n]*$/);
  });
});

test('a deletion that finds nothing is not why the test failed', () => {
  const last = bySuite(20.005, 'delete', object('Secret', 'shop/old'), notFound);
  expect(causeOf([...story, polled(12, 20, made), last], failed())).toMatch(/^shop\/configmap\/a:/);
});

test.each([
  ['data.size: Invalid value: "1": Expected value: "2"', true],
  ['data.size: Invalid value: "1": Expected value: "3"', false],
  ['.data.size: value mismatch, expected: 3 != actual: 1', false],
  ['Failed after 8.001s.\nExpected <string>: 1 to equal <string>: 2', false],
])('for "%s", that a late change to 2 shows a short timeout is %s', (message, isTold) => {
  const cause = causeOf([...story, polled(12, 20, made), seen(23, sized('2'))], failed({ message }));
  expect(cause.includes('too early')).toBe(isTold);
});

test.each([
  [12, /^test\/resizes: .*nothing that was seen/],
  [20, /^shop\/configmap\/a:/],
])('with no time of failure, one read at %d s counts only if no long silence followed', (second, cause) => {
  expect(causeOf([...story, bySuite(second, 'get', made)], failed({ failedAt: undefined }))).toMatch(cause);
});

describe('a crashing workload that watches a built-in kind', () => {
  const watcher = (resource: string) => [
    seen(0, pod('system/watcher', backingOff, { uid: 'pod-1' })),
    ...requested({ at: 0, verb: 'watch', resource, namespace: '' }),
  ];

  test('is not the controller of what Kubernetes looks after', () => {
    const web = pod('shop/web');
    const entries = [watcher('pods'), created(10, web), seen(11, web, 'kubelet'), polled(12, 20, web)];
    expect(causeOf(entries, failed())).toMatch(/^shop\/pod\/web: [^\n]*$/);
  });

  test('may be that of anything else', () => {
    expect(causeOf([watcher('configmaps'), created(10, made), polled(12, 20, made)], failed())).toMatch(
      /^system\/pod\/watcher: it crashed/,
    );
  });
});

test("kuttl's path to a field in a list is followed", () => {
  const web = pod('shop/web', running(2, false));
  const message = '.spec.containers.image: value mismatch, expected: web:2 != actual: web:1';
  expect(causeOf([created(2, web), polled(2, 20, web)], failed({ message }))).toMatch(
    /^shop\/pod\/web: it has spec.containers.image "web:1"/,
  );
});

describe('an object that is not there', () => {
  test('may only lack the label that was asked for', () => {
    const labelled = changed(made, { metadata: { labels: { tier: 'db' } } });
    const lists = polled(12, 20, made, { verb: 'list', name: undefined, query: '?labelSelector=tier=db' });
    expect(causeOf([created(10, labelled), seen(11, made), lists], failed())).toMatch(
      /^shop\/configmap\/\*: it has no match for tier=db/,
    );
  });

  test("is not explained by an earlier test's clean-up", () => {
    const entries = [created(1, made), bySuite(3, 'delete', made), gone(3, made), created(10, small)];
    expect(causeOf([...entries, polled(12, 20, made, notFound)], failed({ start: at(9) }))).toContain(
      'it was not created, though the test created widget/a',
    );
  });
});

describe('a conflict', () => {
  const stale = (name: string) =>
    `Operation cannot be fulfilled on configmaps "${name}": the object has been modified; please apply your changes to the latest version and try again`;
  const conflict = (second: number, target: Made, message: string) =>
    bySuite(second, 'patch', target, { code: 409, reason: 'Conflict', message });

  test('with another field manager is no stale copy', () => {
    const message = 'Apply failed with 1 conflict: conflict with "manager": .data.size';
    const entries = [...story, conflict(20, made, message)];
    expect(causeOf(entries, failed({ message }))).toMatch(/^shop\/configmap\/a: it was rejected .* Apply failed/);
    expect(JSON.stringify(causesIn(recordingOf(40, ...entries)))).not.toContain('stale');
  });

  test('is that of the object which the message names', () => {
    const other = object('ConfigMap', 'shop/other');
    const entries = [...story, seen(1, other), conflict(19, made, stale('a')), conflict(20, other, stale('other'))];
    expect(causeOf(entries, failed({ message: stale('a') }))).toMatch(/^shop\/configmap\/a:/);
  });
});

test('an operator that runs outside the cluster is not taken for the test', () => {
  const outside = { agent: 'manager/v0.0.0' };
  const entries = [
    bySuite(0, 'watch', small, { ...outside, name: undefined, namespace: '' }),
    created(10, small),
    [...bySuite(10.2, 'create', made, outside), seen(10.2, made)],
    bySuite(10.3, 'update', small, { ...outside, subresource: 'status' }),
    polled(12, 20, made),
  ];
  expect(causeOf(entries, failed())).toContain('it was created by manager 0.2s after the test created widget/a');
});

test.each([
  ['Expected an error to have occurred', [200], true],
  ['Expected an error to have occurred', [200, 422], false],
  ['Unexpected error: timed out', [200], false],
])('for "%s" after dry runs that got %j, that one passed is told: %s', (message, codes, isTold) => {
  const setUp = created(19.9, object('Secret', 'shop/set-up'));
  const dryRuns = codes.flatMap((code) => bySuite(20, 'patch', small, { query: '?dryRun=All', code }));
  const cause = causeOf([...story, setUp, dryRuns], failed({ message }));
  expect(cause.startsWith('shop/widget/a: it passed a dry run')).toBe(isTold);
});

test('"Unexpected error" does not say that the test wanted one', () => {
  expect(causeOf([created(20, made)], failed({ message: 'Unexpected error: no route' }))).not.toContain('expected an');
});

test('a jsonpath in a quoted command is not the asserted field', () => {
  const web = pod('shop/web', backingOff);
  const message = 'kubectl get pods -o jsonpath={.items[0].metadata.name} -o go-template={{ .metadata.name }} failed';
  expect(causeOf([created(2, web), polled(2, 20, web)], failed({ message }))).toMatch(/^shop\/pod\/web: it crashed/);
});

test('a suite that watches a kind and writes its status is no operator', () => {
  const entries = [
    bySuite(0, 'watch', small, { name: undefined, namespace: '' }),
    [seen(1, small), seen(1, made), ...bySuite(10, 'update', small, { subresource: 'status' })],
  ];
  expect(causeOf([...entries, polled(12, 20, made)], failed())).toMatch(/^shop\/configmap\/a:/);
});

test('a slow poll of an object that keeps changing is the asserted one', () => {
  const reads = [2, 12, 22].flatMap((second) => [
    ...bySuite(second, 'get', made),
    seen(second - 1, sized(`${second}`)),
  ]);
  expect(causeOf([reads], suiteTest('failed', 1, 31))).toMatch(/^shop\/configmap\/a:/);
});

describe('against the last green run', () => {
  const against = (green: Entries, red: Entries) =>
    blamedIn(recordingOf(40, ...red), {
      tests: [failed()],
      baseline: baselineOf(recordingOf(40, ...green), [suiteTest('passed', 1, 30)], []),
    }).join('\n');

  test('a write is not said to have been refused, where a later one was', () => {
    const green = [created(20, small), bySuite(21, 'update', small, { code: 422, message: 'size is immutable' })];
    expect(against(green, [created(20, small)])).toMatch(/^shop\/widget\/a: it was created by the test, [^.]*$/);
  });

  test.each([
    ['web:sha-3f9c2ab', 'web:sha-07d41e9', false],
    ['web:1.2', 'web:1.3', true],
  ])('that the images %s and %s differ is told: %s', (before, now, isTold) => {
    const web = (image: string, state: object) =>
      created(
        2,
        changed(pod('shop/web', state), { spec: { nodeName: 'worker', containers: [{ name: 'main', image }] } }),
      );
    const cause = against([web(before, running())], [web(now, backingOff), polled(12, 20, pod('shop/web'))]);
    expect([cause.includes('it crashed'), cause.includes('last green run')]).toEqual([true, isTold]);
  });
});

describe('a test that reads Events', () => {
  const involvedObject = { kind: 'Widget', namespace: 'shop', name: 'a', uid: small.metadata.uid };
  const event = (reason: string) => object('Event', `shop/${reason}`, { involvedObject, reason, type: 'Normal' });
  const lists = { verb: 'list', name: undefined };
  const entries = [...story, polled(10, 11, made), seen(5, event('Old')), seen(10.3, event('Resized'))];

  test.each(['', 'events.k8s.io'])('again and again, in the group "%s", is told which there were', (group) => {
    expect(causeOf([...entries, polled(12, 20, event('Any'), { ...lists, group })], failed())).toMatch(
      /^shop\/event\/\*: it has had only Resized \(of widget\/a\) since the test created widget\/a\./,
    );
  });

  test('is not told that some other Event came too late', () => {
    const late = seen(22, event('Pulled'));
    expect(causeOf([...story, polled(12, 20, event('Any'), lists), late], failed())).toMatch(
      /^shop\/event\/\*: it has had none since the test created widget\/a\./,
    );
  });

  test('once, as a failure hook does, was looking at something else', () => {
    const hook = bySuite(20.005, 'list', event('Any'), lists);
    expect(causeOf([...entries, polled(12, 20, made), hook], failed())).toMatch(/^shop\/configmap\/a:/);
  });

  test('through "kubectl describe" has failed already', () => {
    const [web, agent] = [pod('shop/web'), 'kubectl/v1.34.0'];
    const query = '?fieldSelector=involvedObject.name=web,involvedObject.namespace=shop';
    const hook = [
      bySuite(20.5, 'get', web, { agent }),
      bySuite(20.52, 'list', event('Any'), { ...lists, agent, query }),
    ];
    const cause = causeOf([...story, seen(1, web), bySuite(20, 'get', made), ...hook], failed({ failedAt: undefined }));
    expect(cause).toMatch(/^shop\/configmap\/a:/);
  });
});

describe('an object of a kind that is not recorded', () => {
  const lease = object('Lease.coordination.k8s.io', 'shop/leader');
  const metrics = { group: 'metrics.k8s.io', verb: 'list', name: undefined };
  const served = Object.entries({ 'leases.coordination.k8s.io': 'Lease', 'pods.metrics.k8s.io': 'PodMetrics' }).map(
    ([key, kind]): SourceEntry => ({ at: at(0), source: 'discovery', type: 'seen', key, data: { kind } }),
  );

  test.each([
    [lease, {}, /^shop\/lease\/leader: it was there, but is not recorded/],
    [lease, { ...notFound, details: { name: 'leader', kind: 'leases' } }, /^shop\/lease\/leader: it was not found/],
    [pod('shop/web'), metrics, /^shop\/podmetrics\/\*: it was listed, but is not recorded/],
  ])('is not said never to have been created: %#', (target, request, cause) => {
    expect(causeOf([...story, served, polled(12, 20, target, request)], failed())).toMatch(cause);
  });

  test('is not said to have stayed the same', () => {
    const { explanation } = explain(recordingOf(40, ...story, served, polled(12, 20, pod('shop/web'), metrics)));
    expect(explanation.withoutCause).not.toContain('did not change');
  });
});

describe('a test whose command failed', () => {
  const script = failed({
    failedAt: undefined,
    message: 'command "./licence.sh" failed, exit status 1',
    namespace: 'shop',
  });

  test('is not explained by a read of its suite that had passed', () => {
    expect(causeOf([...story, bySuite(20, 'get', made)], script)).toMatch(/^test\/resizes: it failed with/);
  });

  test('is explained by a read of that command', () => {
    const read = bySuite(20, 'get', made, { agent: 'kubectl/v1.34.0' });
    expect(causeOf([...story, read], script)).toMatch(/^shop\/configmap\/a:/);
  });

  test.each([
    ['shop', /^shop\/pod\/web: it crashed/],
    ['blog', /^test\/resizes: it failed with/],
  ])("is explained by a crash in %s only if that is not another test's namespace", (namespace, cause) => {
    const other = suiteTest('running', 1, 40, { name: 'posts', namespace: 'blog' });
    expect(causeOf([created(2, pod(`${namespace}/web`, backingOff))], other, script)).toMatch(cause);
  });
});

test.each([
  [
    12,
    [expect.stringMatching(/^shop\/configmap\/a: it got no answer from the API server when e2e.test tried to create/)],
  ],
  [0.2, []],
])('a write that the client gave up after %d s is a cause only if it hung', (seconds, causes) => {
  const message = 'Timeout: request did not complete within requested timeout - context canceled';
  const write = bySuite(20, 'create', made, { receivedAt: 20 - seconds, code: 504, message });
  expect(blamedIn(recordingOf(40, write))).toEqual(causes);
});
