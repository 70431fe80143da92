import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import type { Finding, Outcome } from '../../../src/base/finding.ts';
import { renderSummary, type Summary } from '../../../src/report/markdown.ts';
import { awkwardText, seeded } from '../../support/awkward-text.ts';
import { cause, explanationOf, explanationSaying, unboundClaim } from '../../support/explanations.ts';

const finding = (outcome: Outcome): Finding => ({ check: 'guard', subject: outcome, outcome, message: 'seen' });
const summaryOf = (more: Partial<Summary>) => renderSummary({ title: 'post', findings: [], jobFailed: true, ...more });
const withoutChart = (markdown: string) => markdown.replace(/```mermaid\n[^`]*```/, '(chart)');
const decoded = (markdown: string) => markdown.replaceAll(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)));
const over = cause('shop/job/seed', { active: false });

test('a failed job leads with its cause, and ends with the report and one folded line', () => {
  const markdown = summaryOf({
    findings: [finding('pass'), finding('warn'), finding('fail')],
    explanation: explanationOf([unboundClaim, cause('shop/pod/other'), over], ['the audit log: it is off']),
    reportUrl: 'https://github.com/acme/shop/actions/runs/1/artifacts/2',
  });
  expect(decoded(withoutChart(markdown))).toMatchInlineSnapshot(`
   "### ❌ kindguard <code>post</code>: 1 failed, 1 warned, 1 passed

   #### Cause

   <p><b><code>shop/persistentvolumeclaim/data</code>: it cannot be bound: storage class "gp3" does not exist</b><br>at <code>chart/templates/db.yaml:31</code></p><ul><li>so <code>shop/statefulset/db</code> cannot be scheduled</li><li>so <code>shop/service/db</code> has no endpoints</li><li>so <code>shop/deployment/api</code> crashed 5 times: "cannot connect to db:5432"</li></ul><pre>10:00:41 UTC  event   storageclass.storage.k8s.io "gp3" not found</pre><p><b>Try:</b> leave out storageClassName, or use one that the cluster has: standard.</p>

   #### Other causes

   <p><b><code>shop/pod/other</code>: it broke</b></p>

   #### Failed checks

   <p>❌ <b>guard fail</b><br>seen</p>

   #### Also seen

   <table><tr><td>10:00:10 UTC</td><td><code>shop/job/seed</code></td><td>it broke</td></tr></table>

   #### Warnings

   <p>⚠️ <b>guard warn</b><br>seen</p>

   #### Timeline (UTC)

   (chart)

   #### Could not be read

   <ul><li>the audit log: it is off</li></ul>

   <p><a href="https://github.com/acme/shop/actions/runs/1/artifacts/2"><b>Open the report</b></a> to look through the whole job.</p>

   <details><summary>1 passed</summary><table><tr><td>✅</td><td>guard pass</td><td>seen</td></tr></table></details>

   "
  `);
});

test.each<[string, Partial<Summary>, RegExp]>([
  ['an active cause, even after one that is over', { explanation: explanationOf([over, unboundClaim]) }, /^#### Cause/],
  [
    'what is over, if there is nothing else',
    { explanation: explanationOf([over]) },
    /^#### Possible cause.*\n\n.*seed/,
  ],
  [
    'a failed check rather than what is over',
    { explanation: explanationOf([over]), findings: [finding('fail')] },
    /^#### Failed checks[^]*lasted to the end[^]*Also seen/,
  ],
  [
    'the cause of a failed check, though no earlier step failed',
    { explanation: explanationOf([unboundClaim]), findings: [finding('unknown')], jobFailed: false },
    /^#### Cause/,
  ],
  [
    'what was watched and what could not be, if there is no cause',
    { explanation: explanationOf([], ['the audit log']) },
    /^<p>kindguard found no cause in the cluster. It watched 12 objects for 5m.<\/p>\n\n#### Could not be read\n\n.*the audit log/,
  ],
  ['no claim to have watched, if nothing was recorded', {}, /^<p>kindguard found no cause in the cluster.<\/p>/],
])('the summary leads with %s', (_, summary, start) => {
  expect(summaryOf(summary).replace(/^### .*\n\n/, '')).toMatch(start);
});

test("a green job's summary is its verdict and one folded line, whatever was seen", () => {
  const markdown = summaryOf({
    jobFailed: false,
    findings: [finding('pass'), finding('skipped')],
    facts: { Nodes: ['a'] },
    times: [{ title: 'Start', took: 1 }],
    explanation: explanationOf([unboundClaim, over], ['the audit log']),
  });
  expect(markdown).toMatch(/^### ✅ .*\n\n<details><summary>1 skipped, 1 passed<\/summary>.*<\/details>\n\n$/);
  expect(markdown).not.toContain('shop');
});

test("any text in a cause stays text, and the report's address stays in its link", async () => {
  const ownMarkup = /^#+ |<\/?(p|b|br|pre|code|table|tr|td|ul|li|a)>|<a href="|">(?=<b>Open)|&#\d+;/gm;
  const saying = (text: string) => withoutChart(summaryOf({ explanation: explanationSaying(text), reportUrl: text }));
  const property = fc.property(awkwardText, (text) => {
    const markdown = saying(`a${text}`);
    expect(markdown.replaceAll(ownMarkup, '')).not.toMatch(/[<>&"`*_~[\]|@$\\]/);
    expect(markdown.split('\n')).toHaveLength(saying('a').split('\n').length);
  });
  await fc.assert(property, seeded);
});

test("500 causes and findings of the worst text stay under GitHub's limit, and what is left out is counted", () => {
  const text = '|'.repeat(5000);
  const findings = Array.from({ length: 500 }, (_, n): Finding => {
    const timeline = Array.from({ length: 9 }, (_, at) => ({ at, what: text }));
    return { ...finding('fail'), subject: `${n}${text}`, message: text, file: text, timeline };
  });
  const markdown = summaryOf({ title: text, findings, explanation: explanationSaying(text, 500), reportUrl: text });
  expect(Buffer.byteLength(markdown)).toBeLessThan(1024 * 1024);
  for (const count of ['492 more objects', 'And 487 more.', 'And 490 more.', 'and 490 more<', '430 more findings'])
    expect(markdown).toContain(count);
});
