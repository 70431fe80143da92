import { expect, test } from '@jest/globals';
import type { Cause } from '../../../src/base/cause.ts';
import { whyStepFailed } from '../../../src/causes/step-causes.ts';

const step = { since: 100_000, until: 200_000, subjects: ['shop/deployment/web'] };
const web = { subject: 'shop/deployment/web', message: 'is down' };
const base = { reason: 'a', subject: 'shop/secret/db', message: 'it is missing', victims: [], evidence: [] };

test.each<[string, Partial<Cause>, string[]]>([
  [
    'that the test depended on',
    { failedTests: [{ subject: 'a', until: 200_000 }], remedy: 'make it.' },
    ['Cause', '  Try'],
  ],
  ["that another file's test of that name depended on", { failedTests: [{ subject: 'a', until: 900_000 }] }, []],
  ['whose victim is its object', { victims: [web] }, ['Cause']],
  [
    'of its object that was over before the step gave up',
    { subject: web.subject, until: 150_000 },
    ['Also seen during the test'],
  ],
  ['of its object before the test', { subject: web.subject, until: 90_000 }, []],
  ['of its object after the test', { subject: web.subject, since: 250_000 }, []],
])('a failed step and a cause %s', (_, fields, starts) => {
  const lines = whyStepFailed('a', step, [{ ...base, active: true, since: 0, until: 300_000, ...fields }]);
  expect(lines.map(({ text }) => text.split(':')[0])).toEqual(starts);
});

test.each<[string, Partial<Cause>[], string[]]>([
  ['is shown when none touches its own objects', [{}], ['Cause in what was applied']],
  ['is shown by its Helm release', [{ victims: [], release: 'shop/operator' }], ['Cause in what was applied']],
  ["is not another release's", [{ victims: [], release: 'shop/other' }], []],
  ['is not shown once it is over', [{ active: false }], []],
  ['is not shown beside a cause of its own objects', [{}, { victims: [web] }], ['Cause']],
])('a cause in what was applied before a failed step %s', (_, given, starts) => {
  const victims = [{ subject: 'shop/cache/demo', message: 'is not ready' }];
  const causes = given.map((fields) => ({ ...base, active: true, since: 0, until: 300_000, victims, ...fields }));
  const lines = whyStepFailed('a', { ...step, applied: ['shop/cache/demo', 'shop/release/operator'] }, causes);
  expect(lines.map(({ text }) => text.split(':')[0])).toEqual(starts);
});
