import { dirname } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import type { Spot } from '../../../src/base/trace.ts';
import { reportOf } from '../../../src/diagnostics/report-file.ts';
import { storedTests } from '../../../src/diagnostics/stored-tests.ts';
import { readJournal } from '../../../src/recording/journal.ts';
import { versionsOf } from '../../../src/report/html/steps.ts';
import { room, sharesOf, sizeOf } from '../../../src/trace/room.ts';
import { traceOf } from '../../../src/trace/trace.ts';
import {
  at,
  changed,
  gone,
  logged,
  object,
  pod,
  recordingOf,
  requested,
  seen,
  time,
} from '../../support/cause-recordings.ts';
import { useSandbox } from '../../support/inputs.ts';
import { unpackJournal } from '../../support/journals.ts';
import { unpacked } from '../../support/leaks/search.ts';
import { explained, htmlOf, ran, widgetJob } from '../../support/widget-job.ts';

const sandbox = useSandbox();

test.each(['known', 'job-chart-crash-with-victims', 'job-operator-wrong-secret-name'])(
  'in the real recording %s, each cause and victim leads to a bar that says the same, and each quoted line to its pod',
  async (name) => {
    const path = unpackJournal(sandbox, name);
    const { overview } = traceOf(explained(await readJournal(path), storedTests(dirname(path))));
    const { causes, lanes } = overview;
    const barAt = (spot?: Spot) => lanes.find(({ key }) => key === spot?.key)?.bars[spot?.bar ?? -1];
    const victims = causes.flatMap((cause) => cause.victims);
    expect(victims.length).toBeGreaterThan(1);
    expect(victims.map(({ spot }) => barAt(spot)?.message)).toEqual(victims.map(({ message }) => `it ${message}`));
    expect(causes.map(({ spot }) => barAt(spot)?.reason)).toEqual(causes.map(({ reason }) => reason));
    for (const { evidence } of causes) {
      const times = evidence.map(({ at = 0 }) => at);
      expect(times).toEqual(times.toSorted((a, b) => a - b));
      expect(evidence.filter(({ source, pod }) => source === 'log' && !pod)).toEqual([]);
    }
    // Those that cannot be pulled, mounted or scheduled, among others.
    const unwell = lanes.filter(({ bars }) => bars.some(({ reason }) => /pull|setup|unschedulable|crash/.test(reason)));
    const podsOf = (owner: string) => lanes.filter((each) => each.owner === owner && each.subject.includes('/pod/'));
    const seemWell = unwell.filter(({ key }) => podsOf(key).length > 0 && podsOf(key).every(({ bars }) => !bars[0]));
    expect(seemWell.map(({ key }) => key)).toEqual([]);
  },
);

test('namesakes have a lane each', () => {
  const [first, second] = ['1', '2'].map((uid) => object('ConfigMap', 'shop/a', { metadata: { uid } }));
  const { lanes } = traceOf(explained(recordingOf(9, seen(1, first!), gone(2, first!), seen(3, second!)))).overview;
  expect(lanes.map(({ key, since, until }) => [key, since, until])).toEqual([
    ['shop/configmap/a', at(1), at(2)],
    ['shop/configmap/a~2', at(3), undefined],
  ]);
});

test('a write that changed nothing is not taken for the writer of the next version', () => {
  const made = object('ConfigMap', 'shop/a');
  const byTest = { user: 'kubernetes-admin', pod: '', agent: 'kubectl/v1.34.0', name: 'a' };
  const idle = (at: number) => ({ at, verb: 'update', name: 'a' });
  const recording = recordingOf(
    9,
    [seen(1, made, 'helm'), seen(2.3, changed(made, { data: { a: 'b' } }), 'kubectl')],
    seen(4.3, changed(made, { metadata: { deletionTimestamp: time(4) } }), 'manager'),
    requested(idle(2), { ...byTest, at: 2.25, verb: 'patch' }, idle(4), { ...byTest, at: 4.25, verb: 'delete' }),
  );
  const { versions } = traceOf(explained(recording)).records.objects[0]!;
  expect(versions.map((each) => [each.at, each.writer])).toEqual([
    [at(1), 'helm'],
    [at(2.25), 'kubectl'],
    [at(4.25), 'kubectl'],
  ]);
});

test('the tests of a checks file are lanes, and a failed one is not drawn as passed', () => {
  const findings = (['pass', 'fail'] as const).map((outcome, n) => ({
    ...{ check: 'check', subject: `test ${n}`, outcome, message: 'timed out' },
    test: { since: at(n), until: at(n + 1), subjects: [] },
  }));
  const { lanes } = traceOf(explained(recordingOf(9), { findings })).overview;
  expect(lanes.map(({ test, bars }) => [test?.title, bars[0]?.type, bars[0]?.message])).toEqual([
    ['test 0', 'passed', 'passed'],
    ['test 1', 'failed', 'failed: timed out'],
  ]);
});

describe('credentials', () => {
  test('are removed from objects, Events, logs, tests and the green run, and names stay', async () => {
    const job = widgetJob('open-sesame');
    const count = (html: string, text: string) => unpacked(html).split(text).length - 1;
    const [bare, filtered] = [await htmlOf(job), await htmlOf(job, ['open-sesame', 'manager-1'])];
    expect(count(bare, 'open-sesame')).toBeGreaterThanOrEqual(7);
    expect(count(filtered, 'open-sesame')).toBe(0);
    expect(count(filtered, '[redacted]')).toBe(count(bare, 'open-sesame'));
    expect(unpacked(filtered)).toContain('"name":"manager-1"');
  });

  test('that the filter may not know keep objects and logs out, and the report says so', async () => {
    const html = await reportOf(widgetJob(), 'e2e', (data) => Promise.resolve({ data, incomplete: 'it is deaf' }));
    expect(unpacked(html)).toContain('>{"objects":[],"logs":[],"stories":[]}<');
    expect(html).toContain('which cannot be filtered: it is deaf');
  });
});

describe('with too little room', () => {
  const seconds = [...Array(1000).keys()];
  const failed = ran('fails', 500, 520, { outcome: 'failed' });

  test('the small get all that they need, and of the large what is in focus gets more', () => {
    const needs = [10, 9000, 9000].map((size, index) => ({ size, isInFocus: index === 2 }));
    expect(sharesOf(needs, 2110)).toEqual([10, 100, 2000]);
  });

  test("a log keeps its ends and the failed test's time, and counts each gap", () => {
    const web = pod('shop/web');
    const lines = seconds.map((second) => logged(second, web, `line ${second}`));
    const job = explained(recordingOf(1000, seen(0, web), lines), { tests: [failed] });
    const { records, overview } = traceOf(job, { ...room, logs: 3000 });
    const kept = records.logs[0]!.lines;
    expect(kept).toEqual(expect.arrayContaining(['line 0', 'line 500', 'line 520', 'line 999']));
    const gaps = kept.flatMap((line) => /^\[(\d+) lines left out/.exec(line)?.[1] ?? []).map(Number);
    const lost = gaps.reduce((sum, gap) => sum + gap);
    expect([gaps.length, kept.length - gaps.length + lost]).toEqual([2, 1000]);
    expect(overview.leftOut).toEqual([expect.stringContaining(`${lost} lines of 1 log`)]);
  });

  test('each version that an object keeps is as it was, and one that is too large is left out', () => {
    const map = object('ConfigMap', 'shop/busy');
    const version = (second: number) => changed(map, { data: { n: `${second}`, [`key${second % 7}`]: 'set' } });
    const huge = object('ConfigMap', 'shop/huge', { data: { text: 'x'.repeat(50_000) } });
    const versions = seconds.map((second) => seen(second, version(second)));
    const job = explained(recordingOf(1000, versions, seen(1, huge)), { tests: [failed] });
    const { records, overview } = traceOf(job, { ...room, objects: 20_000 });
    const [busy, large] = records.objects;
    const kept = versionsOf(busy!);
    expect(kept.map(({ data }) => data)).toEqual(kept.map((each) => version((each.at - at(0)) / 1000)));
    expect(kept.map((each) => each.at)).toEqual(expect.arrayContaining([0, 510, 999].map(at)));
    expect([kept.length + busy!.leftOut, large!.versions.length, large!.leftOut]).toEqual([1000, 0, 1]);
    expect(sizeOf(records.objects)).toBeLessThan(20_000);
    expect(overview.leftOut).toEqual([expect.stringContaining('of 2 objects')]);
  });

  test("the failed test's story and its cause's lane stay", () => {
    const job = widgetJob();
    const own = traceOf(job).records.stories[0];
    const { records, overview } = traceOf(job, { ...room, stories: sizeOf(own), lanes: 4 });
    expect(records.stories.map(({ key }) => key)).toEqual(['test/2']);
    expect(overview.lanes.map(({ key }) => key)).toEqual(expect.arrayContaining(['test/2', 'shop/widget/a']));
    expect(overview.leftOut.join()).toMatch(/\d+ lanes.*steps of 1 test/);
  });
});
