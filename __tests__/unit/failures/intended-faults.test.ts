import { describe, expect, test } from '@jest/globals';
import { explain } from '../../../src/causes/explain.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import type { Test } from '../../../src/suites/test.ts';
import {
  at,
  backingOff,
  blamedIn,
  changed,
  gone,
  object,
  ownedBy,
  pod,
  recordingOf,
  seen,
  time,
} from '../../support/cause-recordings.ts';
import { bySuite, operator, polled, settings, suiteTest, widget } from '../../support/suite-recordings.ts';

const notFound = { code: 404, reason: 'NotFound', details: { name: 'a', kind: 'configmaps' } };
const made = widget('shop');
const conditions = [
  { type: 'Reconciling', status: 'False', reason: 'Idle' },
  { type: 'Stalled', status: 'True', reason: 'Conflict', message: 'the name is taken' },
];
const story = [
  operator,
  bySuite(10, 'create', made),
  seen(10, made),
  seen(10.1, changed(made, { status: { conditions } })),
];

function causesOf(entries: (SourceEntry | SourceEntry[])[], more?: Partial<Test>): string[] {
  const tests = more ? [suiteTest('failed', 9, 21, { failedAt: at(20.01), ...more })] : [];
  return blamedIn(recordingOf(40, ...story, ...entries), { tests });
}

describe('a condition that a test may have asked for', () => {
  const waiting = polled(12, 20, made);

  test.each<[string, Partial<Test>]>([
    ['its message quotes', { message: 'Expected [{Reason: "Idle"}, {Reason: "Conflict"}] to have length 1' }],
    ['it is named after', { name: 'reports a conflict', message: 'Expected false to be true' }],
  ])('is told as a fact, beside the others, if %s it', (_, failed) => {
    expect(causesOf([waiting], failed)).toEqual([
      expect.stringContaining(
        'a: it has the condition Stalled=True (Conflict): the name is taken (beside Reconciling=False (Idle)). It was',
      ),
    ]);
  });

  test('is the fault if nothing shows that', () => {
    expect(causesOf([waiting], { message: 'Expected false to be true' })).toEqual([
      'shop/widget/a: it is not ready: Stalled=True (Conflict): the name is taken',
    ]);
  });

  test('does not hide the problem that it follows from', () => {
    const crashing = seen(10, pod('shop/a-0', backingOff, ownedBy(made)));
    expect(causesOf([crashing, waiting], { name: 'reports a conflict' })).toEqual([expect.stringContaining('crashed')]);
  });

  test('is no cause with no report, if the job read it and then changed something', () => {
    expect(causesOf([bySuite(11, 'get', made), bySuite(12, 'patch', settings('shop', {}))])).toEqual([]);
  });

  test('is one if the job tried to mend it, and then waited in vain', () => {
    expect(causesOf([bySuite(11, 'get', made), bySuite(11.5, 'update', made), waiting])).toHaveLength(1);
  });

  test.each([
    [13, 0],
    [25, 1],
  ])('is one with no report only once it has lasted: until second %i', (end, count) => {
    expect(blamedIn(recordingOf(end, ...story))).toHaveLength(count);
  });

  test('is none if the job deleted the object a moment later', () => {
    expect(causesOf([bySuite(11, 'delete', made), gone(11, made)])).toEqual([]);
  });
});

test("a resource's own states do not follow from each other", () => {
  const stalled = changed(made, { status: { conditions } });
  const held = changed(stalled, { metadata: { deletionTimestamp: time(19), finalizers: ['example.com/keep'] } });
  expect(causesOf([bySuite(19, 'delete', made), seen(19, held), bySuite(20, 'get', made)], {})).toEqual([
    'shop/widget/a: it had so far waited 21s in deletion for the finalizer example.com/keep',
  ]);
});

test('what a controller wrote is told from the write that it is counted from', () => {
  const [missing, other] = [settings('shop', {}), object('Secret', 'shop/other')];
  const [cause] = causesOf([bySuite(11, 'create', other), polled(12, 20, missing, notFound)], {});
  expect(cause).toMatch(
    /the test created widget\/a .* After the test had last created secret\/other, pod\/operator wrote nothing/,
  );
});

test('a poll is not given up where the recorder read the audit log, though another program wrote the object', () => {
  const other = settings('shop', {});
  const reads = (since: number, count: number): SourceEntry => {
    const times = { at: at(since), lastAt: at(since + (count - 1) / 4), count };
    const read = { ...times, verb: 'get', code: 200, group: '', resource: 'configmaps', namespace: 'shop', name: 'a' };
    const data = { by: { user: 'kubernetes-admin', program: 'kubectl' }, requests: [read] };
    return { at: times.lastAt, source: 'requests', type: 'added', key: data.by.user, data };
  };
  const entries = [seen(1, other), reads(10, 24), bySuite(10.3, 'update', other), reads(16, 9), gone(18, other)];
  expect(blamedIn(recordingOf(40, ...entries))).toEqual([]);
});

test("a message that names the object's namespace names no field that holds it", () => {
  const other = settings('shop', { home: 'shop' });
  const [cause] = causesOf([seen(11, other), polled(12, 20, other)], {
    message: 'shop/a - resource matches expectation',
  });
  expect(cause).toMatch(/^shop\/configmap\/a: it was /);
});

describe('with no report and no cause, the job', () => {
  const other = settings('shop', {});
  const denied = { code: 403, decision: 'allow', message: 'admission webhook "names" denied the request' } as const;
  const saidAfter = (...requests: SourceEntry[][]) =>
    explain(recordingOf(40, seen(1, other), bySuite(10, 'patch', other), ...requests)).explanation.withoutCause;

  test('is said to have last read an object, though it then cleaned up', () => {
    const cleanUp = [
      [seen(2, made), gone(13, made)],
      bySuite(12, 'delete', made),
      bySuite(12.5, 'get', made),
      bySuite(13.5, 'get', made, notFound),
    ];
    expect(saidAfter(bySuite(11, 'get', other), ...cleanUp)).toContain('The job last read shop/configmap/a, at ');
  });

  test.each(['create', 'delete'])('is said to have had its last %s rejected', (verb) => {
    expect(saidAfter(bySuite(11, verb, made, denied))).toMatch(/last write, to shop.widget.a .* rejected: .*"names"/);
  });

  test.each(['kubectl', 'Helm'])('is not, if it went on with %s', (program) => {
    const next = bySuite(12, 'patch', other, { agent: `${program}/1` });
    expect(saidAfter(bySuite(11, 'create', made, denied), next)).not.toContain('The job');
  });
});

describe('with no report, a Deployment that is ready late', () => {
  const starting = object('Deployment.apps', 'shop/api', { spec: { replicas: 1, template: {} }, status: {} });
  const ready = changed(starting, { status: { replicas: 1, updatedReplicas: 1, availableReplicas: 1 } });
  const watched = (since: number, until: number) => [
    bySuite(since, 'list', starting),
    bySuite(until, 'watch', starting, { stage: 'ResponseComplete', receivedAt: since }),
  ];
  const causesAfter = (...requests: SourceEntry[][]) =>
    blamedIn(recordingOf(60, seen(1, starting), ...requests, seen(30, ready)));

  test('was not waited for in vain by a brief watch, long after another command had read it', () => {
    expect(causesAfter(bySuite(12, 'get', starting), ...watched(19.9, 20))).toEqual([]);
  });

  test.each([
    ['patch', [expect.stringContaining('became ready only 10s after the job stopped looking')]],
    ['create', []],
  ])('was by a long watch, unless the job then made something elsewhere: %s', (verb, causes) => {
    expect(causesAfter(...watched(10, 20), bySuite(25, verb, settings('other', {})))).toEqual(causes);
  });
});
