import { expect, test } from '@jest/globals';
import type { Finding } from '../../../src/base/finding.ts';
import { chooseMoment, type Choice } from '../../../src/replay/moment.ts';
import type { Test } from '../../../src/suites/test.ts';
import { at, pod, recordingOf, requested, seen, start, time } from '../../support/cause-recordings.ts';

const ran = (name: string, from: number, to: number, more: Partial<Test> = {}): Test => ({
  ...{ name, scope: 'test', outcome: 'failed', timing: 'exact' },
  ...{ start: at(from), end: at(to), duration: (to - from) * 1000, ...more },
});

const checked = (subject: string, second: number, outcome: Finding['outcome'] = 'fail'): Finding => ({
  ...{ check: 'test', subject, outcome, message: 'seen' },
  test: { since: at(second - 1), until: at(second), subjects: [] },
});

const web = { user: 'kubernetes-admin', pod: '', resource: 'pods', namespace: 'shop', name: 'web' };
const recording = recordingOf(
  100,
  seen(1, pod('shop/web')),
  requested(...[61, 62, 63, 64].map((at) => ({ ...web, verb: 'get', at })), { ...web, verb: 'delete', at: 65 }),
);

const secondOf = (choice: Choice, tests: Test[] = [], findings: Finding[] = []) =>
  (chooseMoment({ recording, tests, findings, unread: [] }, choice).at - start) / 1000;

const suite = [
  ran('make e2e', 0, 25, { scope: 'command', hasFailedPart: true, failedAt: at(5) }),
  ran('installs', 0, 10, { outcome: 'passed' }),
  ran('upgrades twice', 40, 50, { failedAt: at(45) }),
  ran('upgrades', 20, 35, { failedAt: at(30) }),
];

test('the default is the first failure, of a suite or of a checks file', () => {
  expect(secondOf({}, suite)).toBe(30);
  expect(secondOf({}, suite, [checked('serves', 15)])).toBe(15);
  expect(secondOf({}, suite, [checked('serves', 15), checked('serves', 18, 'pass')])).toBe(30);
});

test('with no failure it is the end', () =>
  expect(chooseMoment({ recording: recordingOf(100), tests: [], findings: [], unread: [] }, {}).at).toBe(at(100)));

test('a test that does not say when it failed did so at its last look, before its clean-up', () =>
  expect(secondOf({}, [ran('deletes', 60, 70)])).toBeCloseTo(64, 1));

test.each([
  ['upgrades', 30],
  ['twice', 45],
  ['installs', 10],
  ['serves', 15],
])('--test %s is second %d', (test, second) => expect(secondOf({ test }, suite, [checked('serves', 15)])).toBe(second));

test.each([
  ['end', 100],
  [time(7.5), 7.5],
  [time(7).slice(11, 19), 7],
  [`${time(7).slice(11, 19)} UTC`, 7],
  [time(3607).replace('Z', '+01:00'), 7],
])('--at %s is second %d', (at, second) => expect(secondOf({ at })).toBe(second));

test('a time of day may be after midnight', () => {
  const recording = {
    ...recordingOf(0),
    startedAt: Date.parse('2026-01-01T23:59Z'),
    endedAt: Date.parse('2026-01-02T00:09Z'),
  };
  const { at } = chooseMoment({ recording, tests: [], findings: [], unread: [] }, { at: '00:01:00' });
  expect(at).toBe(Date.parse('2026-01-02T00:01Z'));
});

test.each([
  [{ at: 'noon' }, '"noon" is not "end" or a time'],
  [{ at: '25:00:00' }, 'is not "end" or a time'],
  [{ at: time(102) }, `is outside the recording. Choose a time from ${time(0)} to ${time(100)}.`],
  [{ test: 'upgr' }, 'several tests have "upgr" in the name. Choose from "upgrades", "upgrades twice".'],
  [{ test: 'removes' }, 'no test has "removes" in the name. Choose from "make e2e", "upgrades"'],
])('%j is refused', (choice, words) => expect(() => secondOf(choice, suite)).toThrow(words));
