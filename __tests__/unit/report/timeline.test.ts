import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import type { Finding, Moment, Outcome } from '../../../src/base/finding.ts';
import { mermaidTimeline } from '../../../src/report/timeline.ts';
import { cause } from '../../support/explanations.ts';

const at = (second: number) => Date.UTC(2026, 0, 2, 10, 0, second);
const finding = (subject: string, timeline: Moment[], outcome: Outcome = 'fail'): Finding => ({
  check: 'helmreleases',
  subject,
  outcome,
  message: '',
  timeline,
});
const decoded = (line: string) => line.replace('#8203;', '');
const rows = (...findings: Finding[]) => mermaidTimeline(findings)!.chart.split('\n').slice(5);

test('draws each subject that needs attention, failures first and moments in order', () => {
  const torn = [
    { at: at(30), what: 'uninstalled', bad: true },
    { at: at(1), what: 'installed' },
  ];
  const chart = rows(
    finding('apps/noisy', [{ at: at(5), what: 'rolled back', bad: true }], 'warn'),
    finding('apps/fine', [{ at: at(2), what: 'installed' }], 'pass'),
    finding('apps/demo', torn),
  );
  expect(chart.map(decoded)).toEqual([
    'section apps/demo',
    'installed :done, milestone, 2026-01-02 10:00:01.000, 0s',
    'uninstalled :crit, milestone, 2026-01-02 10:00:30.000, 0s',
    'section apps/noisy',
    'rolled back :crit, milestone, 2026-01-02 10:00:05.000, 0s',
  ]);
});

test('draws causes first, as bars unless they were momentary', () => {
  const causes = [
    cause('apps/db', { since: at(1), until: at(9) }),
    cause('apps/demo', { since: at(4), until: at(4), active: false }),
  ];
  const { chart } = mermaidTimeline([finding('apps/demo', [{ at: at(2), what: 'installed' }])], causes)!;
  expect(chart.split('\n').slice(5).map(decoded)).toEqual([
    'section apps/db',
    'crash :crit, 2026-01-02 10:00:01.000, 2026-01-02 10:00:09.000',
    'section apps/demo',
    'crash :done, milestone, 2026-01-02 10:00:04.000, 0s',
    'installed :done, milestone, 2026-01-02 10:00:02.000, 0s',
  ]);
});

test('draws nothing without a moment to show', () => {
  expect(mermaidTimeline([finding('a', []), finding('b', [{ at: at(0), what: 'installed' }], 'pass')])).toBeUndefined();
});

test('a long history keeps its bad moment and its end', () => {
  const moments = Array.from({ length: 50 }, (_, n) => ({ at: at(n), what: `step ${n}`, bad: n === 40 }));
  const steps = rows(finding('a', moments)).flatMap((row) => /step (\d+)/.exec(decoded(row))?.[1] ?? []);
  expect(steps.map(Number)).toEqual([0, 1, 2, 3, 4, 5, 40, 49]);
});

test('a text that Mermaid cannot take as it is becomes a note', () => {
  const long = `apps/${'x'.repeat(60)}`;
  const moments = [1, 2].map((second) => ({ at: at(second), what: 'failed: 50%' }));
  expect(rows(finding(long, moments)).map((row) => /note \d/.exec(row)?.[0])).toEqual(['note 1', 'note 2', 'note 2']);
  expect([...mermaidTimeline([finding(long, moments)])!.notes]).toEqual([
    [long, 'note 1'],
    ['failed: 50%', 'note 2'],
  ]);
});

test("no text becomes Mermaid's syntax, HTML or the end of the code block", async () => {
  const syntax = fc.constantFrom('\n', '\r', ':', ';', '#', '%%', '```', '<b>', 'click a', 'title ', '"', '\u2028');
  const text = fc.string({ unit: fc.oneof(syntax, fc.string({ unit: 'binary', maxLength: 3 })) });
  const label = String.raw`#8203;[\p{L}\p{N} .,/()=_…-]*`;
  const property = fc.property(text, text, (subject, what) => {
    expect(rows(finding(`a${subject}`, [{ at: at(0), what }]))).toEqual([
      expect.stringMatching(new RegExp(`^section ${label}$`, 'u')),
      expect.stringMatching(new RegExp(`^${label} :done, milestone, [-\\d :.]+, 0s$`, 'u')),
    ]);
  });
  await fc.assert(property, { seed: 1 });
});
