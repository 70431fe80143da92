import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { XMLParser } from 'fast-xml-parser';
import type { Finding } from '../../../src/base/finding.ts';
import { printable } from '../../../src/report/inert.ts';
import { renderJson } from '../../../src/report/json.ts';
import { renderJunit } from '../../../src/report/junit.ts';
import { renderSummary } from '../../../src/report/markdown.ts';
import { renderText } from '../../../src/report/text.ts';
import { awkwardText, runnerCommands, seeded } from '../../support/awkward-text.ts';
import { activeBlocks } from '../../support/summary-text.ts';

const findings: Finding[] = [
  { check: 'ready', subject: 'node a', outcome: 'pass', message: 'Ready' },
  {
    check: 'checks',
    subject: 'labels',
    outcome: 'fail',
    message: 'a < b\nsaw: 2',
    file: 'e2e.yaml',
    line: 12,
    column: 3,
  },
  { check: 'ready', subject: 'DNS', outcome: 'skipped', message: 'no CNI' },
  { check: 'workloads', subject: 'apps/web', outcome: 'warn', message: 'restarted' },
  { check: 'registry', subject: '', outcome: 'unknown', message: 'no answer' },
];

describe('every outcome', () => {
  test('as text, with what matters most last', () => {
    expect(renderText(findings)).toMatchInlineSnapshot(`
     "PASS    ready node a: Ready
     SKIPPED ready DNS: no CNI
     WARN    workloads apps/web: restarted
     UNKNOWN registry: no answer
     FAIL    e2e.yaml:12:3: checks labels: a < b
             saw: 2
     1 failed, 1 unknown, 1 warned, 1 skipped, 1 passed
     "
    `);
  });

  test('as JSON, with only the published keys', () => {
    expect(JSON.parse(renderJson(findings))).toEqual({
      version: 1,
      findings: findings.map((finding) => ({ ...finding, column: undefined })),
      causes: [],
      unread: [],
    });
  });

  test('as JUnit, with a suite for each checks file and the time of each test', () => {
    const timed = (file: string, took: number): Finding => ({ ...findings[1]!, file, took });
    const xml = renderJunit([timed('a.yaml', 1500), timed('b.yaml', 20), timed('a.yaml', 61_000)]);
    expect([...xml.matchAll(/ name="(.*?)".* time="(.*?)"/g)].map(([, name, time]) => `${name} ${time}`)).toEqual([
      'kindguard 62.520',
      'a.yaml 62.500',
      'labels 1.500',
      'labels 61.000',
      'b.yaml 0.020',
      'labels 0.020',
    ]);
  });

  test('as JUnit', () => {
    expect(renderJunit(findings)).toMatchInlineSnapshot(`
     "<?xml version="1.0" encoding="UTF-8"?>
     <testsuites name="kindguard" tests="5" failures="1" errors="1" skipped="1">
       <testsuite name="ready" tests="2" failures="0" errors="0" skipped="1">
         <testcase classname="ready" name="node a">
           <system-out>Ready</system-out>
         </testcase>
         <testcase classname="ready" name="DNS">
           <skipped message="no CNI">no CNI</skipped>
         </testcase>
       </testsuite>
       <testsuite name="e2e.yaml" tests="1" failures="1" errors="0" skipped="0">
         <testcase classname="checks" name="labels" file="e2e.yaml" line="12">
           <failure message="a &lt; b">a &lt; b
     saw: 2</failure>
         </testcase>
       </testsuite>
       <testsuite name="workloads" tests="1" failures="0" errors="0" skipped="0">
         <testcase classname="workloads" name="apps/web">
           <system-out>warning: restarted</system-out>
         </testcase>
       </testsuite>
       <testsuite name="registry" tests="1" failures="0" errors="1" skipped="0">
         <testcase classname="registry" name="">
           <error message="no answer">no answer</error>
         </testcase>
       </testsuite>
     </testsuites>
     "
    `);
  });

  test('as a summary, with the verdict first and the rest folded', () => {
    const times = [{ title: 'Start the nodes', took: 4200 }];
    expect(renderSummary({ title: 'up', findings, facts: { Nodes: ['a', 'b'] }, times })).toMatchInlineSnapshot(`
     "### ❌ kindguard \` up \`: 1 failed, 1 unknown, 1 warned, 1 skipped, 1 passed

     #### Failed checks

     <p>❌ <b>checks labels</b> at <code>e2e.yaml:12:3</code><br>a < b</p><div>

     \`\`\`
     saw: 2
     \`\`\`

     </div>

     <p>❓ <b>registry</b><br>no answer</p>

     #### Warnings

     <p>⚠️ <b>workloads apps/web</b><br>restarted</p>

     <details><summary>1 skipped, 1 passed</summary><table><tr><td><b>Nodes</b></td><td><code>a</code> <code>b</code></td></tr></table><table><tr><td>⏭️</td><td>ready DNS</td><td>no CNI</td></tr><tr><td>✅</td><td>ready node a</td><td>Ready</td></tr></table><table><tr><td>Start the nodes</td><td>4.2s</td></tr></table></details>

     "
    `);
  });
});

describe('any text stays text', () => {
  const finding = fc.record({
    check: awkwardText,
    subject: awkwardText,
    outcome: fc.constantFrom('fail', 'pass'),
    message: awkwardText,
    file: awkwardText,
  });
  const holdsFor = (check: (finding: Finding) => void) => fc.assert(fc.property(finding, check), seeded);

  test('in the log', async () => {
    await holdsFor((finding) => {
      expect(runnerCommands(renderText([finding]))).toEqual([]);
      expect(renderText([finding])).not.toMatch(/[^\P{Cc}\n\t]/u);
    });
  });

  test('in JSON, which a runner may read too', async () => {
    await holdsFor((finding) => {
      expect(JSON.parse(renderJson([finding]))).toEqual({ version: 1, findings: [finding], causes: [], unread: [] });
      expect(runnerCommands(renderJson([finding]))).toEqual([]);
    });
  });

  test('in XML', async () => {
    const parser = new XMLParser({ ignoreAttributes: false, trimValues: false, parseTagValue: false });
    await holdsFor((finding) => {
      const xml = renderJunit([{ ...finding, outcome: 'fail', message: `a${finding.message}` }]);
      const testcase = { '@_name': printable(finding.subject), failure: { '#text': printable(`a${finding.message}`) } };
      expect(parser.parse(xml)).toMatchObject({ testsuites: { testsuite: { testcase } } });
      expect(xml).not.toMatch(/[^\P{Cc}\n\t]|\p{Cs}/u);
    });
  });

  test('in Markdown', async () => {
    await holdsFor((finding) => {
      const text = finding.message;
      expect(activeBlocks(renderSummary({ title: text, findings: [finding], facts: { [text]: [text] } }))).toEqual([]);
    });
  });
});
