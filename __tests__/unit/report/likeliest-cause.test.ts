import { expect, test } from '@jest/globals';
import type { Finding, Outcome } from '../../../src/base/finding.ts';
import { renderSummary } from '../../../src/report/markdown.ts';

const finding = (subject: string, outcome: Outcome, faultAt?: number, check = 'guard'): Finding => ({
  check,
  subject,
  outcome,
  message: 'seen',
  timeline:
    faultAt === undefined
      ? []
      : [
          { at: 0, what: 'made' },
          { at: faultAt, what: 'broke', bad: true },
        ],
});

const causeIn = (findings: Finding[], jobFailed: boolean) =>
  /^### .*\n\n#### Likeliest cause\n\n.*?<b>\w+ (\w+)/.exec(renderSummary({ title: 'post', findings, jobFailed }))?.[1];

test.each<[string, Finding[], boolean, string | undefined]>([
  ['a failure before an earlier warning', [finding('a', 'warn', 1), finding('b', 'fail', 9)], false, 'b'],
  ['the earlier of two faults', [finding('a', 'warn', 9), finding('b', 'warn', 1)], true, 'b'],
  [
    'a fault in the cluster before the check that it failed',
    [finding('a', 'fail'), finding('b', 'fail', 9)],
    true,
    'b',
  ],
  ['no warning of a job that passed', [finding('a', 'warn', 1), finding('b', 'warn', 2)], false, undefined],
  ['nothing from after the job', [finding('a', 'warn', undefined, 'diagnostics')], true, undefined],
])('the summary leads with %s', (_, findings, jobFailed, subject) => {
  expect(causeIn(findings, jobFailed)).toBe(subject);
});

test('a failed job without a suspect is told so', () => {
  const summary = renderSummary({ title: 'post', findings: [finding('a', 'pass')], jobFailed: true });
  expect(summary).toContain('nothing that kindguard saw in the cluster explains it');
});
