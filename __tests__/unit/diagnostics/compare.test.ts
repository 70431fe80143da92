import { expect, test } from '@jest/globals';
import type { Baseline } from '../../../src/baseline/baseline.ts';
import { explain } from '../../../src/causes/explain.ts';
import { compared } from '../../../src/diagnostics/compare.ts';
import { greenBaseline } from '../../../src/diagnostics/find-causes.ts';
import { renderCauses } from '../../../src/report/causes-text.ts';
import { renderSummary } from '../../../src/report/markdown.ts';
import { recordingOf } from '../../support/cause-recordings.ts';
import { cause, explanationOf } from '../../support/explanations.ts';
import { useSandbox } from '../../support/inputs.ts';
import { unpackJournal } from '../../support/journals.ts';

const sandbox = useSandbox();
const [green, red] = ['job-operator-healthy', 'job-operator-wrong-secret-name'];

function explainWith(baseline: string, format: string) {
  for (const name of [green, red]) unpackJournal(sandbox, name);
  return sandbox.kindguard(['explain', `--from=${red}`, `--baseline=${baseline}`, `--format=${format}`]);
}

test('explain --baseline says what differed, and lists what is usual apart', async () => {
  expect(JSON.parse((await explainWith(green, 'json')).stdout)).toMatchObject({
    version: 1,
    causes: expect.arrayContaining([
      expect.objectContaining({ message: expect.stringContaining('in the last green run it was "wiki-login"') }),
    ]),
    usual: [{ message: expect.stringContaining('usage report'), blamed: false }],
  });
});

test.each([
  ['nowhere', '--baseline: nowhere does not exist'],
  [red, 'is not of a green run: a test failed'],
])('explain refuses --baseline=%s', async (folder, said) => {
  const { code, findings } = await explainWith(folder, 'json');
  expect([code, findings.map(({ subject, message }) => `${subject}: ${message}`)]).toEqual([
    2,
    [expect.stringContaining(said)],
  ]);
});

test('the log and the summary name the commit, and give what is usual one line', () => {
  const explanation = {
    ...explanationOf([]),
    usual: ['a', 'b'].map((name) => cause(`shop/deployment/${name}`)),
    comparedWith: { commit: '3f9c2a41d07b'.padEnd(40, '0') },
  };
  const note = 'Compared with the last green run, of commit 3f9c2a41d07b.';
  expect(renderCauses(explanation).split('\n').slice(-3)).toEqual([
    'Usual: 2 problems that the last green run had too: shop/deployment/a, shop/deployment/b',
    note,
    '',
  ]);
  const summary = renderSummary({ title: 'post', findings: [], jobFailed: true, explanation });
  expect(summary).toMatch(/^<details><summary>2 problems that the last green run had too<.*deployment\/b.*details>$/m);
  expect(summary).toContain(note);
});

test('a comparison that would never end is given up, and the answer without it stands', async () => {
  const recording = recordingOf(1);
  const answer = (baseline?: Baseline) => {
    while (baseline);
    return explain(recording);
  };
  const { explanation } = await compared(Promise.resolve(greenBaseline(recording, [])), answer);
  expect(explanation).toEqual({ ...answer().explanation, whyNoBaseline: 'comparing with it took too long' });
}, 60_000);
