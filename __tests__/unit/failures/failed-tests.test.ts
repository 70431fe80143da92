import { describe, expect, test } from '@jest/globals';
import { baselineOf } from '../../../src/baseline/reduce.ts';
import { explain } from '../../../src/causes/explain.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import { requestsOfTheJob } from '../../../src/recording/sources/requests.ts';
import type { Test } from '../../../src/suites/test.ts';
import { auditLine } from '../../support/audit-lines.ts';
import {
  at,
  blamedIn,
  changed,
  gone,
  logged,
  object,
  ownedBy,
  pod,
  recordingOf,
  running,
  seen,
} from '../../support/cause-recordings.ts';
import { byOperator, bySuite, operator, polled, settings, suiteTest, widget } from '../../support/suite-recordings.ts';

type Entries = (SourceEntry | SourceEntry[])[];

const small = widget('shop', { spec: { size: 1 } });
const large = changed(small, { spec: { size: 2 } });
const made = settings('shop', { size: '1' });
const resized = changed(made, { data: { size: '2' } });

/** The test creates a widget, changes it at 12 s, and waits for the ConfigMap until 20 s. */
const story: Entries = [
  operator,
  [...bySuite(10, 'create', small), seen(10, small), ...byOperator(10.2, 'create', made), seen(10.2, made)],
  [...bySuite(12, 'patch', large), seen(12, large)],
];
const notFound = { code: 404, reason: 'NotFound', details: { name: 'a', kind: 'configmaps' } };
const waiting = polled(12, 20, made);
const failed = (more?: Partial<Test>) => suiteTest('failed', 9, 21, { failedAt: at(20.01), ...more });
const causesOf = (entries: Entries, ...tests: Test[]) => blamedIn(recordingOf(40, ...entries), { tests });

// The watch tells of it before the audit log does.
const cleanUp = [gone(20.03, made), ...bySuite(20.05, 'delete', large), gone(20.04, large)];

describe('a silent operator', () => {
  test('has left the object as it was', () => {
    expect(causesOf([...story, waiting], failed())).toEqual([
      'shop/configmap/a: it was neither changed nor deleted after the test changed widget/a. It had been created by pod/operator 1.8s earlier. pod/operator wrote nothing in that time. No error about it was logged',
    ]);
  });

  test('has written the value that the message names', () => {
    expect(causesOf([...story, waiting], failed({ message: 'data.size: Invalid value' }))[0]).toMatch(
      /^shop\/configmap\/a: it has data.size "1"\. /,
    );
  });

  test('is not taken for the writer of a status that Kubernetes wrote at the same moment', () => {
    const later = [...byOperator(15, 'update', made), seen(15, resized, 'kube-controller-manager')];
    expect(causesOf([...story, later, waiting], failed())[0]).toContain('last changed by kube-controller-manager');
  });

  test('is told by the field that the message names, and not by a later change of another', () => {
    const later = seen(15, changed(made, { data: { size: '1', colour: 'red' } }));
    expect(causesOf([...story, later, waiting], failed({ message: 'data.size: Invalid value' }))[0]).toContain(
      'it has data.size "1". It stayed so after the test changed widget/a. It had been created by pod/operator',
    );
  });

  test.each([
    ['undid', small, true],
    ['only added to', large, false],
  ])("has a webhook that %s the test's write", (_, result, isTold) => {
    const annotations = {
      'mutation.webhook.admission.k8s.io/round_0_index_0': '{"webhook":"defaults","mutated":true}',
    };
    const entries = [...story.slice(0, 2), bySuite(12, 'patch', large, { annotations }), seen(12, result)];
    const [cause = ''] = causesOf([...entries, waiting], failed());
    expect(cause.includes('The write of the test changed nothing, once the webhook defaults had altered it')).toBe(
      isTold,
    );
  });

  test.each([
    ['is quoted if it said no more', [], true],
    ['is not quoted if it went on', [...byOperator(13, 'create', object('Secret', 'shop/next'))], false],
  ])('has logged one error, which %s', (_, next, isQuoted) => {
    const line = JSON.stringify({ level: 'error', msg: 'it already exists', namespace: 'shop', name: 'a' });
    const [cause = ''] = causesOf([...story, logged(12.5, pod('system/operator'), line), next, waiting], failed());
    expect(cause.includes('pod/operator logs "it already exists')).toBe(isQuoted);
  });

  test('has not made the object, and the write that it is named after is told', () => {
    const other = object('Secret', 'shop/unrelated');
    const entries = [operator, bySuite(10, 'create', small), seen(10, small), bySuite(11, 'create', other)];
    expect(causesOf([...entries, polled(12, 20, made, notFound)], failed())[0]).toContain(
      'shop/configmap/a: it was never created, though the test created widget/a 10s before it failed',
    );
  });
});

describe('the clean-up that follows at once', () => {
  test.each([
    ['exact', failed()],
    ['inferred', suiteTest('failed', 5, 25, { timing: 'inferred' })],
  ])('is no late change, with %s times', (_, failure) => {
    expect(causesOf([...story, waiting, cleanUp], failure)).toEqual([expect.stringContaining('neither changed')]);
  });

  test('does not hide what the job last waited for', () => {
    const { causes, withoutCause } = explain(recordingOf(40, ...story, waiting, cleanUp)).explanation;
    expect(causes).toEqual([]);
    expect(withoutCause).toContain('it read shop/configmap/a 33 times in 8s');
  });
});

describe('a change after the last read', () => {
  const late = [...byOperator(23, 'update', resized), seen(23, resized)];

  test('of the asserted field shows that the timeout is too short', () => {
    expect(causesOf([...story, waiting, late], failed({ message: 'data.size: Invalid value' }))).toEqual([
      expect.stringMatching(/3s after the test stopped looking.*\. So the test gave up too early/),
    ]);
  });

  test('may be the awaited one, if the message names no field', () => {
    expect(causesOf([...story, waiting, late], failed())[0]).toContain('If that is what it was waiting for');
  });

  test('of another field is no cause', () => {
    expect(causesOf([...story, waiting, late], failed({ message: 'data.colour: Required value' }))[0]).toContain(
      'it has no data.colour',
    );
  });

  test('that the watch shows only a moment late was seen by the wait', () => {
    const entries = [...story, waiting, seen(20.2, resized)];
    expect(explain(recordingOf(40, ...entries)).explanation.withoutCause).not.toContain('last waited');
  });
});

test('a pod that is still starting does not explain the fields of its Service', () => {
  const service = object('Service', 'shop/a', { spec: { selector: { app: 'a' }, ports: [{ port: 80 }] } });
  const starting = pod('shop/a-0', running(12, false), { labels: { app: 'a' } });
  const entries = [...story, seen(11, service), seen(12, starting), polled(12, 20, service)];
  expect(blamedIn(recordingOf(21, ...entries), { tests: [failed()] })).toEqual([
    expect.stringMatching(/^shop\/service\/a: it was neither changed/),
  ]);
});

test.each([
  ['does not explain a wait for a field', '', /neither changed/],
  ['explains a wait for its status', 'status.loadBalancer.ingress: Required value', /nothing has given an address/],
])("that an operator's LoadBalancer has no address %s", (_, message, said) => {
  const service = object('Service', 'shop/a', { spec: { type: 'LoadBalancer' } });
  const entries = [...story, byOperator(11, 'create', service), seen(11, service), polled(12, 20, service)];
  expect(causesOf(entries, failed({ message }))).toEqual([expect.stringMatching(said)]);
});

test('a slow start that was over is not why a status stayed behind', () => {
  const behind = changed(small, { status: { conditions: [{ type: 'Ready', status: 'False', reason: 'NoPod' }] } });
  const [starting, started] = [false, true].map((isReady) => pod('shop/a-0', running(2, isReady), ownedBy(small)));
  const entries = [operator, bySuite(1, 'create', small), seen(1, behind), seen(2, starting!), seen(18, started!)];
  expect(blamedIn(recordingOf(25, ...entries, polled(2, 20, small)), { tests: [failed({ start: at(0) })] })).toEqual([
    expect.stringMatching(/^shop\/widget\/a: it is not ready/),
  ]);
});

test.each([
  [
    'a panic is a cause',
    'panic: nil map [recovered]',
    [expect.stringMatching(/operator: it keeps logging.*panic: nil map/)],
  ],
  ['an error is none, since a negative test may have asked for it', 'size is too large', []],
])('with no report, about the object that the job waited for, %s', (_, msg, causes) => {
  const line = JSON.stringify({ level: 'error', msg, namespace: 'shop', name: 'a' });
  expect(
    causesOf([
      ...story,
      [12.1, 14, 18, 26].map((second) => logged(second, pod('system/operator'), line)),
      polled(13, 20, made),
    ]),
  ).toEqual(causes);
});

describe('a test that fails right after its own write', () => {
  const entries = [...story, bySuite(19.9, 'get', made), bySuite(20, 'update', resized), seen(20, resized)];
  const message = 'Expected an error to have occurred.  Got: <nil>: nil';
  const accepted =
    'shop/configmap/a: it was last changed by the test (data.size to "2"), and stayed so. The test expected an error, but no webhook or validation refused that write';

  test.each([
    ['exact', failed({ message })],
    ['inferred', suiteTest('failed', 5, 25, { timing: 'inferred', message })],
  ])('wanted it refused, with %s times', (_, failure) => {
    expect(causesOf([...entries, bySuite(20.5, 'delete', large)], failure)).toEqual([accepted]);
  });

  test('is told what refused it in the green run', () => {
    const refused = bySuite(20, 'update', resized, { code: 403, message: 'size is immutable' });
    const baseline = baselineOf(recordingOf(40, ...story, refused), [suiteTest('passed', 9, 21)], []);
    expect(blamedIn(recordingOf(40, ...entries), { tests: [failed({ message })], baseline })).toEqual([
      `${accepted}. In the last green run that write was refused: size is immutable`,
    ]);
  });

  test('was looking at the answer', () => {
    expect(causesOf(entries, failed({ message: 'data.colour: Required value' }))[0]).toMatch(
      /^shop\/configmap\/a: it has no data.colour/,
    );
  });
});

test("kubectl's read of the namespace after a 404 is not the asserted one, though it is noted with an earlier read", () => {
  const kubectl = { user: 'kubernetes-admin', pod: '', agent: 'kubectl/v1.34.3', verb: 'get' };
  const ofNamespace = { ...kubectl, resource: 'namespaces', name: 'shop' };
  const lines = [
    { ...ofNamespace, at: 19.6 },
    { ...kubectl, name: 'b', at: 19.99, ...notFound },
    { ...ofNamespace, at: 20 },
  ].map(auditLine);
  const entries = requestsOfTheJob(lines, at(0)).map((data): SourceEntry => ({
    at: at(20),
    source: 'requests',
    type: 'added',
    key: data.by.user,
    data,
  }));
  expect(causesOf([...story, entries], failed())[0]).toMatch(/^shop\/configmap\/b: it was never created/);
});

test("one read after kubectl's wait for a deletion is no wait that was too short", () => {
  const again = changed(made, { metadata: { uid: 'again' } });
  const watch = bySuite(19.5, 'watch', made, { stage: 'ResponseComplete', receivedAt: 14 });
  const entries = [...story, bySuite(14, 'delete', made), watch, gone(19.5, made), bySuite(20, 'get', made, notFound)];
  expect(causesOf([...entries, seen(24, again)], failed())[0]).toContain('the test looked too early');
});

test('with no report, a refusal between the write and the first read is why the job waited', () => {
  const refused = { code: 403, decision: 'forbid', message: 'configmaps "a" is forbidden' } as const;
  const answer = [
    byOperator(12.1, 'update', large, { subresource: 'status' }),
    byOperator(12.2, 'update', made, refused),
  ];
  expect(causesOf([...story, ...answer, polled(13, 20, made)])).toEqual([
    expect.stringContaining('pod/operator: it is forbidden to update configmaps'),
  ]);
});

test('with no report, a write that was refused is a cause only if the green run had no such refusal', () => {
  const refused = [operator, bySuite(12, 'create', small, { code: 422, message: 'spec.size: too small' })];
  const against = (green: Entries) =>
    blamedIn(recordingOf(20, ...refused), { baseline: baselineOf(recordingOf(20, ...green), [], []) });
  expect(against(story)).toEqual([expect.stringMatching(/^shop\/widget\/a: it was rejected .* too small/)]);
  expect(against(refused)).toEqual([]);
  expect(causesOf(refused)).toEqual([]);
});

test('a write from a stale copy names who had changed the object', () => {
  const ready = changed(small, { status: { phase: 'Ready' } });
  const message = 'Operation cannot be fulfilled on widgets.example.com "a": the object has been modified';
  const entries = [
    [...operator, ...bySuite(10, 'create', small), seen(10, small)],
    [...byOperator(10.5, 'update', ready, { subresource: 'status' }), seen(10.5, ready)],
    bySuite(11, 'update', large, { code: 409, reason: 'Conflict', message }),
  ];
  expect(causesOf(entries, failed({ failedAt: at(11.01), message }))).toEqual([
    expect.stringMatching(/stale copy.*pod\/operator had changed it 0.5s earlier \(status.phase to "Ready"\)/),
  ]);
});

test('a test that ran beside it has deleted the object', () => {
  const entries = [...story, polled(12, 14, made), bySuite(14.1, 'delete', made), gone(14.1, made)];
  const other = suiteTest('passed', 8, 14.5, { name: 'cleans up' });
  expect(causesOf([...entries, polled(15, 20, made, notFound)], other, failed())).toEqual([
    expect.stringMatching(/another test deleted it .* probably "cleans up"/),
  ]);
});

test('a suite that ran out of time names the tests that took it', () => {
  const suite = suiteTest('timed-out', 0, 30, { scope: 'suite', slowest: [{ name: 'scales', duration: 25_000 }] });
  expect(causesOf([operator], suite)).toEqual([expect.stringContaining('Most of that went to "scales" (25s)')]);
});

test('reads with other steps between them are no wait, so the last read is the asserted one', () => {
  const other = object('Secret', 'shop/other');
  const entries = [
    ...[operator, bySuite(10, 'create', small), seen(10, small), seen(10, made), seen(10, other)],
    ...[11, 13, 15].flatMap((second) => [bySuite(second, 'get', made), bySuite(second + 1, 'patch', other)]),
    ...[bySuite(12.5, 'get', small), bySuite(16.5, 'delete', small), bySuite(17, 'get', small), gone(19, small)],
  ];
  expect(causesOf(entries, failed({ failedAt: at(17.01) }))).toEqual([
    expect.stringMatching(/^shop\/widget\/a: it was gone 2s after .* the test looked too early/),
  ]);
});

test.each([
  ['is no cause if the job read that and went on', 14, []],
  ['is one if the job did nothing more', 11, [expect.stringContaining('Conflict')]],
])('with no report, a stalled resource %s', (_, lastCreation, causes) => {
  const other = object('Secret', 'shop/other');
  const stalled = changed(small, { status: { conditions: [{ type: 'Stalled', status: 'True', reason: 'Conflict' }] } });
  const entries = [
    ...[operator, bySuite(10, 'create', small), seen(10, small), seen(10.1, stalled), bySuite(12, 'get', small)],
    [...bySuite(lastCreation, 'create', other), seen(lastCreation, other)],
  ];
  expect(causesOf(entries)).toEqual(causes);
});

test("a phase that is not ready is told with its status's message", () => {
  const unavailable = changed(small, { status: { phase: 'Unavailable', message: 'no plugin named aws' } });
  expect(causesOf([operator, seen(10, unavailable), polled(12, 20, small)], failed())).toEqual([
    expect.stringMatching(/phase Unavailable.*no plugin named aws/),
  ]);
});
