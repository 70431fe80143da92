import { describe, expect, test } from '@jest/globals';
import type { Analyser } from '../../../src/analysers/analyser.ts';
import { linksTo, type Problem } from '../../../src/analysers/problem.ts';
import type { Finding } from '../../../src/base/finding.ts';
import { subjectOf } from '../../../src/base/subject.ts';
import { explain, type Question } from '../../../src/causes/explain.ts';
import { causesToAnnotate } from '../../../src/github/annotations.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import {
  at,
  changed,
  gone,
  object,
  ownedBy,
  recordingOf,
  seen,
  time,
  type Made,
} from '../../support/cause-recordings.ts';

const end = 300;

const deployment = (name: string) => object('Deployment.apps', `shop/${name}`);
const shop = object('Namespace', 'shop');

function refOf(given: string | Made) {
  const { kind, metadata } = typeof given === 'string' ? deployment(given) : given;
  return { uid: metadata.uid, subject: subjectOf(metadata.namespace, kind, metadata.name) };
}

/** A name is a Deployment's. By default it blocks, is a problem from its first second, and is no news once over. */
const problem = (of: string | Made, since: number, until = Infinity, more: Partial<Problem> = {}): Problem => ({
  object: refOf(of),
  reason: 'container-config',
  message: 'is broken',
  evidence: [],
  since: at(since),
  until: at(until),
  ...more,
});
const needing = (other: string | Made) => ({ links: linksTo('calls', [refOf(other)]) });
const deleted = (second: number, made: Made) => [seen(0, made), gone(second, made)];
const crash = { reason: 'crash' } as const;
const starting = { reason: 'not-ready' } as const;

function causesOf(problems: Problem[], entries: SourceEntry[] = [], question: Question = {}) {
  const analysers = [{ name: 'given', problems: () => problems }];
  return explain(recordingOf(end, entries), question, { analysers }).explanation.causes;
}

const nameOf = ({ subject }: { subject: string }) => subject.split('/').at(-1);
const told = (...given: Parameters<typeof causesOf>) =>
  causesOf(...given).map(
    (cause) => [cause, ...cause.victims].map(nameOf).join(' > ') + (cause.active ? '' : ' (over)'),
  );

describe('links', () => {
  test('a chain has one cause, with the nearest victim first', () => {
    expect(
      told([problem('web', 5, Infinity, needing('api')), problem('api', 3, Infinity, needing('db')), problem('db', 4)]),
    ).toEqual(['db > api > web']);
  });

  test('what outlasts the problem that it depends on is a cause itself', () => {
    expect(told([problem('api', 0, Infinity, needing('db')), problem('db', 0, 60)])).toEqual(['api']);
  });

  test.each([
    [250, 'operator > cache'],
    [263, 'cache'],
  ])('a long back-off counts only for what began before its cause had ended: at %i s, %s', (since, causes) => {
    const cache = problem('cache', since, Infinity, { ...needing('operator'), reason: 'resource-not-ready' });
    expect(told([cache, problem('operator', 230, 260)])).toEqual([causes]);
  });

  test('a cluster-scoped owner depends on its pods, and their problem ends with it', () => {
    const driver = object('Driver.example.com', 'gpu');
    const installer = object('Pod', 'shop/gpu-install', { metadata: ownedBy(driver) });
    const problems = [
      problem(driver, 5, Infinity, { links: linksTo('owns', [refOf(driver)], true) }),
      problem(installer, 6),
    ];
    expect(causesOf(problems, [...deleted(100, driver), seen(1, installer)])).toMatchObject([
      { subject: 'shop/pod/gpu-install', until: at(100), victims: [{ subject: 'driver/gpu' }] },
    ]);
  });

  test('a passing error after an object was deleted is not its victim', () => {
    const error = problem('operator', 101, 101, { ...needing('cache'), reason: 'repeated-error:slight' });
    expect(told([problem('cache', 0), error], deleted(100, deployment('cache')))).toEqual(['cache']);
  });

  test('in a cycle the earliest is no victim', () => {
    expect(told([problem('a', 9, Infinity, needing('b')), problem('b', 2, Infinity, needing('a'))])).toEqual(['b > a']);
  });
});

describe('what counts', () => {
  test('a start that came good is nothing, and a crash that did is over', () => {
    expect(told([problem('slow', 0, 90), problem('once', 0, 5, crash)])).toEqual(['once (over)']);
  });

  test('what lasted until its namespace was deleted is active, and what began after that is nothing', () => {
    const deletion = [seen(100, changed(shop, { metadata: { deletionTimestamp: time(100) } })), ...deleted(130, shop)];
    expect(told([problem('before', 0), problem('after', 110)], deletion)).toEqual(['before']);
  });

  test.each([
    [20, false],
    [40, true],
  ])('what was still on its way when it was deleted after %i s is active: %s', (second, active) => {
    expect(
      causesOf([problem('api', 0, Infinity, starting)], deleted(second, deployment('api'))).some((each) => each.active),
    ).toBe(active);
  });

  test('a failed pod that was deleted is over once a namesake has run well', () => {
    const failed = object('Pod', 'shop/setup-9e8764e9');
    const before = (name: string) =>
      causesOf([problem(failed, 10)], [...deleted(50, failed), seen(52, object('Pod', `shop/${name}`))]);
    expect(before('other-40462b27')).toMatchObject([{ active: true }]);
    expect(before('setup-40462b27').filter(({ active }) => active)).toEqual([]);
  });

  test.each(['api', 'main', 'shop'])('nothing counts where %s is expected', (marked) => {
    const operator = object('Operator.example.com', 'shop/main');
    const objects = [changed(deployment('api'), { metadata: ownedBy(operator) }), operator, shop];
    const marking = (value: string) =>
      objects.map((each) =>
        seen(
          0,
          each.metadata.name === marked
            ? changed(each, { metadata: { labels: { 'kindguard/expected': value } } })
            : each,
        ),
      );
    expect(told([problem('api', 0)], marking('false'))).toEqual(['api']);
    expect(told([problem('api', 0)], marking('true'))).toEqual([]);
  });

  test('an analyser that throws is listed as unread, and hides no other', () => {
    const broken: Analyser = {
      name: 'broken',
      problems() {
        throw new Error('damaged');
      },
    };
    expect(
      explain(recordingOf(end), {}, { analysers: [broken, { name: 'sound', problems: () => [problem('api', 0)] }] })
        .explanation,
    ).toMatchObject({
      causes: [{ subject: 'shop/deployment/api' }],
      unread: [expect.stringContaining('could not be judged: damaged')],
    });
  });
});

describe('the order', () => {
  const negativeTest = [...deleted(15, deployment('negative')), seen(100, deployment('real'))];
  const present = ['late', 'web', 'operator'].map((name) => seen(0, deployment(name)));
  const job = [
    problem('once', 0, 5, crash),
    problem('oddity', 0, Infinity, { reason: 'repeated-error' }),
    problem('negative', 10),
    problem('real', 100),
  ];

  test('what blocks comes before a negative test, an oddity and what is over, and alone is annotated', () => {
    expect(told(job, negativeTest)).toEqual(['real', 'negative', 'oddity', 'once (over)']);
    expect(causesToAnnotate(causesOf(job, negativeTest)).map(nameOf)).toEqual(['real']);
  });

  test('a node comes first only with victims', () => {
    const worker = object('Node', 'worker');
    const node = problem(worker, 200, Infinity, { reason: 'node-not-ready' });
    expect(told([problem('real', 0), node])).toEqual(['real', 'worker']);
    expect(told([problem('real', 0), node, problem('api', 201, Infinity, needing(worker))])).toEqual([
      'worker > api',
      'real',
    ]);
  });

  test('what a failed test was about comes first, until that test passes', () => {
    const test = { since: at(250), until: at(290), subjects: ['shop/deployment/late'] };
    const failed: Finding = { check: 'checks', subject: 'it starts', outcome: 'fail', message: '', test };
    const problems = [problem('early', 0), problem('late', 250)];
    expect(told(problems, present, { findings: [failed] })).toEqual(['late', 'early']);
    expect(told(problems, present, { findings: [failed, { ...failed, outcome: 'pass' }] })).toEqual(['early', 'late']);
  });

  test.each([
    [280, true],
    [291, false],
  ])('a deletion that is stuck from %i s on is why a test failed at 290 s: %s', (second, isBlamed) => {
    const test = { since: at(270), until: at(290), subjects: ['shop/deployment/web'] };
    const findings: Finding[] = [{ check: 'checks', subject: 'it answers', outcome: 'fail', message: '', test }];
    const [cause] = causesOf([problem('web', second, Infinity, { reason: 'stuck-finalizer' })], present, { findings });
    expect(cause?.isBlamed ?? false).toBe(isBlamed);
  });

  test("a failed step's crash comes before an older refusal that has more victims", () => {
    const test = { since: at(280), until: at(295), subjects: ['shop/deployment/operator'] };
    const findings: Finding[] = [{ check: 'checks', subject: 'it upgrades', outcome: 'fail', message: '', test }];
    const refusal = problem('operator', 200, Infinity, { reason: 'forbidden' });
    const victim = problem('cache', 200, Infinity, { links: [{ type: 'quotes', cause: refusal }] });
    const problems = [refusal, victim, problem('operator', 281, Infinity, crash)];
    expect(causesOf(problems, present, { findings })).toMatchObject([{ reason: 'crash' }]);
  });

  test('a start that came good just before a test failed is not why it did', () => {
    const test = { since: at(280), until: at(290), subjects: ['shop/deployment/web'] };
    const findings: Finding[] = [{ check: 'checks', subject: 'it answers', outcome: 'fail', message: '', test }];
    const startUntil = (second: number) => [problem('web', 281, second, starting)];
    expect(told(startUntil(287), present, { findings })).toEqual([]);
    expect(told(startUntil(291), present, { findings })).toEqual(['web']);
  });
});

test('a question keeps to its namespaces, by a victim too, and to its time', () => {
  const problems = [
    problem('db', 0),
    problem(object('Deployment.apps', 'web/ui'), 1, Infinity, needing('db')),
    problem('once', 0, 5, crash),
  ];
  expect(told(problems, [], { namespaces: ['web'] })).toEqual(['db > ui']);
  expect(told(problems, [], { namespaces: ['other'] })).toEqual([]);
  expect(told(problems, [], { since: at(60) })).toEqual(['db > ui']);
});
