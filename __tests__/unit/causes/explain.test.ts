import { describe, expect, test } from '@jest/globals';
import type { Finding } from '../../../src/base/finding.ts';
import { explain, type Question } from '../../../src/causes/explain.ts';
import { causesToAnnotate } from '../../../src/github/annotations.ts';
import type { Thing, Trouble } from '../../../src/subjects/trouble.ts';
import { recordingOf, start } from '../../support/cause-recordings.ts';

const at = (second: number) => start + second * 1000;
const end = 300;

const trouble = (name: string, since: number, until = Infinity, more: Partial<Trouble> = {}): Trouble => ({
  subject: `shop/deployment/${name}`,
  reason: 'crash',
  message: 'crashed',
  evidence: [],
  weight: 'blocking',
  since: at(since),
  until: at(until),
  ...more,
});
const needing = (name: string) => ({ needs: [`shop/deployment/${name}`] });
const thing = (subject: string, more: Partial<Thing>): Thing => ({ subject, since: start, until: Infinity, ...more });

const causesOf = (troubles: Trouble[], things: Thing[] = [], question: Question = {}) =>
  explain(recordingOf(end), question, [{ sources: [], troubles: () => troubles, things: () => things }]).explanation
    .causes;

const nameOf = ({ subject }: { subject: string }) => subject.split('/').at(-1);
const told = (...given: Parameters<typeof causesOf>) =>
  causesOf(...given).map(
    (cause) => [cause, ...cause.victims].map(nameOf).join(' > ') + (cause.active ? '' : ' (over)'),
  );

describe('links', () => {
  test('a chain has one cause, with the nearest victim first', () => {
    expect(
      told([trouble('web', 5, Infinity, needing('api')), trouble('api', 3, Infinity, needing('db')), trouble('db', 4)]),
    ).toEqual(['db > api > web']);
  });

  test('what outlasts the trouble that it depends on is a cause itself', () => {
    expect(told([trouble('api', 0, Infinity, needing('db')), trouble('db', 0, 60)])).toEqual(['api']);
  });

  test.each([
    [250, 'operator > cache'],
    [263, 'cache'],
  ])('a long back-off counts only for what began before its cause had ended: at %i s, %s', (since, causes) => {
    const cache = trouble('cache', since, Infinity, { ...needing('operator'), backOff: 60_000 });
    expect(told([cache, trouble('operator', 230, 260)])).toEqual([causes]);
  });

  test('a cluster-scoped owner depends on its pods, and their trouble ends with it', () => {
    const things = [
      thing('driver/gpu', { deletedAt: at(100), until: at(101) }),
      thing('shop/pod/gpu-install', { owner: 'shop/driver/gpu' }),
    ];
    const troubles = [
      trouble('', 5, Infinity, { subject: 'driver/gpu', needsOwned: true }),
      trouble('', 6, Infinity, { subject: 'shop/driver/gpu' }),
    ];
    expect(causesOf(troubles, things)).toMatchObject([
      { subject: 'shop/driver/gpu', until: at(100), victims: [{ subject: 'driver/gpu' }] },
    ]);
  });

  test('a passing error after an object was deleted is not its victim', () => {
    const error = trouble('operator', 101, 101, { ...needing('cache'), weight: 'doubtful' });
    expect(told([trouble('cache', 0), error], [thing('shop/deployment/cache', { deletedAt: at(100) })])).toEqual([
      'cache',
    ]);
  });

  test('in a cycle the earliest is no victim', () => {
    expect(told([trouble('a', 9, Infinity, needing('b')), trouble('b', 2, Infinity, needing('a'))])).toEqual(['b > a']);
  });
});

describe('what counts', () => {
  test('a start that came good is nothing, and a crash that did is over', () => {
    expect(told([trouble('slow', 0, 90), trouble('once', 0, 5, { isNotable: true })])).toEqual(['once (over)']);
  });

  test('what lasted until its namespace was deleted is active, and what began after that is nothing', () => {
    const deleted = thing('namespace/shop', { deletedAt: at(100), until: at(130) });
    expect(told([trouble('before', 0), trouble('after', 110)], [deleted])).toEqual(['before']);
  });

  test.each([
    [20, false],
    [40, true],
  ])('what was still on its way when it was deleted after %i s is active: %s', (second, active) => {
    const deleted = thing('shop/deployment/api', { deletedAt: at(second) });
    expect(causesOf([trouble('api', 0, Infinity, { isTransitional: true })], [deleted])).toMatchObject([{ active }]);
  });

  test('a failed pod that was deleted is over once a namesake has run well', () => {
    const failed = thing('shop/pod/setup-9e8764e9', { deletedAt: at(50), until: at(51) });
    const troubles = [trouble('', 10, Infinity, { subject: failed.subject })];
    expect(causesOf(troubles, [failed, thing('shop/pod/other-40462b27', { since: at(52) })])).toMatchObject([
      { active: true },
    ]);
    expect(causesOf(troubles, [failed, thing('shop/pod/setup-40462b27', { since: at(52) })])).toMatchObject([
      { active: false },
    ]);
  });

  test.each(['shop/deployment/api', 'shop/operator/main', 'namespace/shop'])(
    'nothing counts where %s is expected',
    (marked) => {
      const things = [
        thing('shop/deployment/api', { owner: 'shop/operator/main' }),
        thing('shop/operator/main', {}),
        thing('namespace/shop', {}),
      ];
      expect(told([trouble('api', 0)], things)).toEqual(['api']);
      expect(
        told(
          [trouble('api', 0)],
          things.map((each) => ({ ...each, expected: each.subject === marked })),
        ),
      ).toEqual([]);
    },
  );

  test('a subject that throws is listed as unread, and hides no other', () => {
    const broken = {
      sources: [],
      troubles(): Trouble[] {
        throw new Error('damaged');
      },
    };
    expect(
      explain(recordingOf(end), {}, [broken, { sources: [], troubles: () => [trouble('api', 0)] }]).explanation,
    ).toMatchObject({
      causes: [{ subject: 'shop/deployment/api' }],
      unread: [expect.stringContaining('could not be judged: damaged')],
    });
  });
});

describe('the order', () => {
  const negativeTest = thing('shop/deployment/negative', { deletedAt: at(15), until: at(16) });
  const job = [
    trouble('once', 0, 5, { isNotable: true }),
    trouble('oddity', 0, Infinity, { weight: 'harmless' }),
    trouble('negative', 10),
    trouble('real', 100),
  ];

  test('what blocks comes before a negative test, an oddity and what is over, and alone is annotated', () => {
    expect(told(job, [negativeTest])).toEqual(['real', 'negative', 'oddity', 'once (over)']);
    expect(causesToAnnotate(causesOf(job, [negativeTest])).map(nameOf)).toEqual(['real']);
  });

  test('a node comes first only with victims', () => {
    const node = trouble('', 200, Infinity, { subject: 'node/worker', weight: 'cluster' });
    expect(told([trouble('real', 0), node])).toEqual(['real', 'worker']);
    expect(told([trouble('real', 0), node, trouble('api', 201, Infinity, { needs: ['node/worker'] })])).toEqual([
      'worker > api',
      'real',
    ]);
  });

  test('what a failed test was about comes first, until that test passes', () => {
    const test = { since: at(250), until: at(290), subjects: ['shop/deployment/late'] };
    const failed: Finding = { check: 'checks', subject: 'it starts', outcome: 'fail', message: '', test };
    const troubles = [trouble('early', 0), trouble('late', 250)];
    expect(told(troubles, [], { findings: [failed] })).toEqual(['late', 'early']);
    expect(told(troubles, [], { findings: [failed, { ...failed, outcome: 'pass' }] })).toEqual(['early', 'late']);
  });

  test.each([
    [280, true],
    [291, false],
  ])('a deletion that is stuck from %i s on is why a test failed at 290 s: %s', (second, isBlamed) => {
    const test = { since: at(270), until: at(290), subjects: ['shop/deployment/web'] };
    const findings: Finding[] = [{ check: 'checks', subject: 'it answers', outcome: 'fail', message: '', test }];
    const [cause] = causesOf([trouble('web', second, Infinity, { isOfDeletion: true })], [], { findings });
    expect(cause?.failedTests !== undefined).toBe(isBlamed);
  });

  test("a failed step's crash comes before an older refusal that has more victims", () => {
    const test = { since: at(280), until: at(295), subjects: ['shop/deployment/operator'] };
    const findings: Finding[] = [{ check: 'checks', subject: 'it upgrades', outcome: 'fail', message: '', test }];
    const refusal = trouble('operator', 200, Infinity, {
      reason: 'forbidden',
      weight: 'harmless',
      explains: () => true,
    });
    const troubles = [refusal, trouble('cache', 200, Infinity, needing('operator')), trouble('operator', 281)];
    expect(causesOf(troubles, [], { findings })).toMatchObject([{ reason: 'crash' }]);
  });

  test('a start that came good just before a test failed is not why it did', () => {
    const test = { since: at(280), until: at(290), subjects: ['shop/deployment/web'] };
    const findings: Finding[] = [{ check: 'checks', subject: 'it answers', outcome: 'fail', message: '', test }];
    const startUntil = (second: number) => [trouble('web', 281, second, { isTransitional: true })];
    expect(told(startUntil(287), [], { findings })).toEqual([]);
    expect(told(startUntil(291), [], { findings })).toEqual(['web']);
  });
});

test('a question keeps to its namespaces, by a victim too, and to its time', () => {
  const troubles = [
    trouble('db', 0),
    trouble('', 1, Infinity, { subject: 'web/deployment/ui', ...needing('db') }),
    trouble('once', 0, 5, { isNotable: true }),
  ];
  expect(told(troubles, [], { namespaces: ['web'] })).toEqual(['db > ui']);
  expect(told(troubles, [], { namespaces: ['other'] })).toEqual([]);
  expect(told(troubles, [], { since: at(60) })).toEqual(['db > ui']);
});
