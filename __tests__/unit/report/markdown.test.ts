import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import type { Finding, Outcome } from '../../../src/base/finding.ts';
import { renderSummary, type Summary } from '../../../src/report/markdown.ts';
import { awkwardText, seeded } from '../../support/awkward-text.ts';
import { cause, explanationOf, explanationSaying, unboundClaim } from '../../support/explanations.ts';
import { activeBlocks } from '../../support/summary-text.ts';

const finding = (outcome: Outcome): Finding => ({ check: 'guard', subject: outcome, outcome, message: 'seen' });
const summaryOf = (more: Partial<Summary>) => renderSummary({ title: 'post', findings: [], jobFailed: true, ...more });
const withoutChart = (markdown: string) => markdown.replace(/```mermaid\n[^`]*```/, '(chart)');
const over = cause('shop/job/seed', { active: false });

test('a failed job leads with its cause, and ends with the report and one folded line', () => {
  const markdown = summaryOf({
    findings: [finding('pass'), finding('warn'), finding('fail')],
    explanation: explanationOf([unboundClaim, cause('shop/pod/other'), over], ['the audit log: it is off']),
    reportUrl: 'https://github.com/acme/shop/actions/runs/1/artifacts/2',
  });
  expect(withoutChart(markdown)).toMatchInlineSnapshot(`
   "### ❌ kindguard \` post \`: 1 failed, 1 warned, 1 passed

   #### Cause

   <p><b><code>shop/persistentvolumeclaim/data</code>: it cannot be bound: storage class "gp3" does not exist</b><br>at <code>chart/templates/db.yaml:31</code></p><ul><li>so <code>shop/statefulset/db</code> cannot be scheduled</li><li>so <code>shop/service/db</code> has no endpoints</li><li>so <code>shop/deployment/api</code> crashed 5 times: "cannot connect to db:5432"</li></ul><div>

   \`\`\`
   10:00:41 UTC  event   storageclass.storage.k8s.io "gp3" not found
   \`\`\`

   </div><p><b>Try:</b> leave out storageClassName, or use one that the cluster has: standard.</p>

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
    'that there is no cause, above what is over',
    { explanation: explanationOf([over]) },
    /^<p>No cause found.*\n\n#### Also seen\n\n.*seed/,
  ],
  [
    'a failed check rather than what is over',
    { explanation: explanationOf([over]), findings: [finding('fail')] },
    /^#### Failed checks[^]*No cause found[^]*Also seen/,
  ],
  [
    'the cause of a failed check, though no earlier step failed',
    { explanation: explanationOf([unboundClaim]), findings: [finding('unknown')], jobFailed: false },
    /^#### Cause/,
  ],
  [
    'what was watched and what could not be, if there is no cause',
    { explanation: explanationOf([], ['the audit log']) },
    /^<p>No cause found. kindguard watched 12 objects for 5m.<\/p>\n\n#### Could not be read\n\n.*the audit log/,
  ],
  ['no claim to have watched, if nothing was recorded', {}, /^<p>No cause found.<\/p>/],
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
  const property = fc.property(awkwardText, (text) => {
    expect(activeBlocks(summaryOf({ explanation: explanationSaying(text), reportUrl: text }))).toEqual([]);
  });
  await fc.assert(property, seeded);
});

test.each([
  ['a_b*c | d < e & "f"', 'a_b*c | d < e & "f"'],
  ['got <nil>', '<div>\n\n` got <nil> `\n\n</div>'],
  ['`a``&lt;', '<div>\n\n``` `a``&lt; ```\n\n</div>'],
  ['ask @you', '<div>\n\n` ask @you `\n\n</div>'],
  [`<b>${'`'.repeat(80)}`, '<div>\n\n` (a line of backticks is left out) `\n\n</div>'],
])('the message %j keeps its spelling, as code if HTML would act on it', (message, shown) => {
  expect(summaryOf({ findings: [{ ...finding('fail'), message }] })).toContain(`<br>${shown}</p>`);
});

test.each([298, 695, 1995, 2995])(
  "500 causes and findings of the worst text, %i characters long, stay under GitHub's limit, and what is left out is counted",
  (length) => {
    const text = '日'.repeat(length);
    const findings = Array.from({ length: 500 }, (_, n): Finding => {
      const timeline = Array.from({ length: 9 }, (_, at) => ({ at, what: `${at}${n % 9}${text}` }));
      return { ...finding('fail'), subject: `${n}${text}`, message: text, file: text, timeline };
    });
    const markdown = summaryOf({ title: text, findings, explanation: explanationSaying(text, 500), reportUrl: text });
    expect(Buffer.byteLength(markdown)).toBeLessThan(1024 * 1024);
    for (const count of ['492 more objects', 'And 487 more.', 'And 490 more.', 'and 490 more<', '430 more findings'])
      expect(markdown).toContain(count);
  },
);

test.each<[Partial<Summary>, string]>([
  [{}, 'the job did not pass'],
  [{ explanation: explanationOf([cause('shop/pod/a', { tests: [{ name: 'a' }, { name: 'b' }] })]) }, '2 tests failed'],
])("a red job is not headed by kindguard's own checks", (summary, headline) => {
  const markdown = summaryOf({ findings: [finding('pass'), finding('skipped')], ...summary });
  expect(markdown.split('\n')[0]).toBe(`### ❌ kindguard \` post \`: ${headline}`);
});
