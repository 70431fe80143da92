import { expect, test } from '@jest/globals';
import type { Finding } from '../../../src/base/finding.ts';
import { whyStepFailed } from '../../../src/causes/step-evidence.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import {
  at,
  backingOff,
  causesIn,
  changed,
  helmRecord,
  logged,
  object,
  pod,
  recordingOf,
  running,
  seen,
  waiting,
} from '../../support/cause-recordings.ts';
import { cause } from '../../support/explanations.ts';

const step = { since: at(100), until: at(200), subjects: ['shop/pod/web'] };
const labelsOf = (lines: { text: string }[]) => lines.map(({ text }) => text.split(':')[0]);

test.each([
  ['this one', 200, ['Cause', '  Try']],
  ["another file's of that name", 900, []],
])('a cause that a test failed of is shown to that test alone: %s', (_, until, labels) => {
  const blamed = cause('shop/secret/db', { failures: [{ name: 'a', until: at(until) }], remedy: 'make it.' });
  expect(labelsOf(whyStepFailed('a', step, [blamed]))).toEqual(labels);
});

function told(entries: SourceEntry[], applied?: string[]) {
  const test = { ...step, applied };
  const findings: Finding[] = [{ check: 'checks', subject: 'a', outcome: 'fail', message: '', test }];
  const recording = recordingOf(300, entries);
  return whyStepFailed('a', test, causesIn(recording, { findings }), recording);
}

const web = pod('shop/web');
const lacksSecret = pod('shop/web', waiting('CreateContainerConfigError', 'secret "db" not found'));
const crashed = (from: number, to: number, name = 'web') => [
  seen(0, pod(`shop/${name}`)),
  seen(from, pod(`shop/${name}`, backingOff)),
  seen(to, pod(`shop/${name}`, { ...running(to), restartCount: 2, lastState: { ...backingOff.lastState } })),
];

test.each<[string, SourceEntry[], string[]]>([
  ['whose victim is its object', [seen(0, lacksSecret)], ['Cause']],
  ['of its object that was over before the step gave up', crashed(110, 150), ['Also seen during the test']],
  ['of its object before the test', crashed(10, 90), []],
  ['of its object after the test', [seen(0, web), seen(250, pod('shop/web', backingOff))], []],
])('a failed step and a cause %s', (_, entries, labels) => {
  expect(labelsOf(told(entries))).toEqual(labels);
});

const cache = (status: string) =>
  object('Cache.example.com', 'shop/demo', {
    status: { conditions: [{ type: 'Ready', status, message: status === 'True' ? '' : 'the disk is missing' }] },
  });
const brokenIn = (release: string) => {
  const annotations = { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': 'shop' };
  return [
    seen(0, helmRecord(`shop/${release}`, 'deployed')),
    seen(1, changed(pod('shop/manager', backingOff), { metadata: { annotations } })),
  ];
};

test.each<[string, SourceEntry[], string[]]>([
  ['is shown when none touches its own objects', [seen(0, cache('False'))], ['Cause in what was applied']],
  ['is shown by its Helm release', brokenIn('operator'), ['Cause in what was applied']],
  ["is not another release's", brokenIn('other'), []],
  ['is not shown once it is over', [seen(0, cache('False')), seen(150, cache('True'))], []],
  ['is not shown beside a cause of its own objects', [seen(0, cache('False')), seen(0, lacksSecret)], ['Cause']],
])('a cause in what was applied before a failed step %s', (_, entries, labels) => {
  expect(labelsOf(told(entries, ['shop/cache/demo', 'shop/release/operator']))).toEqual(labels);
});

test('what an operator logged about an applied object that looks well is shown', () => {
  const line = JSON.stringify({ level: 'error', error: 'no such zone', namespace: 'shop', name: 'demo' });
  const entries = [seen(0, cache('True')), seen(0, pod('shop/manager')), logged(120, pod('shop/manager'), line)];
  expect(told(entries, ['shop/cache/demo'])).toMatchObject([
    { heading: 'What pod/manager logged about cache/demo', text: 'no such zone' },
  ]);
});
