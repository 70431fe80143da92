import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import type { Cause } from '../../../src/base/cause.ts';
import type { Finding, Outcome } from '../../../src/base/finding.ts';
import { renderAnnotations } from '../../../src/github/annotations.ts';
import { addToSummary, claimSummary } from '../../../src/github/runner.ts';
import { inert } from '../../../src/report/inert.ts';
import { awkwardText, seeded } from '../../support/awkward-text.ts';
import { cause, unboundClaim } from '../../support/explanations.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();
const finding = (outcome: Outcome, more?: Partial<Finding>): Finding => ({
  check: 'c',
  subject: outcome,
  outcome,
  message: 'm',
  ...more,
});
const times = (count: number, outcome: Outcome) => Array.from({ length: count }, () => finding(outcome));
const annotations = (findings: Finding[], causes?: Cause[]) =>
  renderAnnotations(findings, { GITHUB_WORKSPACE: '/workspace' }, causes).split('\n').slice(0, -1);

test('failures come first, and what passed or was skipped is not annotated', () => {
  const outcomes: Outcome[] = ['pass', 'warn', 'unknown', 'skipped', 'fail'];
  expect(annotations(outcomes.map((outcome) => finding(outcome)))).toEqual([
    '::error title=c::fail: m',
    '::error title=c::unknown: m',
    '::warning title=c::warn: m',
  ]);
});

test('ten of a level are shown; of more, the tenth counts the rest', () => {
  expect(annotations([...times(20, 'unknown'), ...times(9, 'fail'), ...times(10, 'warn')])).toEqual([
    ...Array<string>(9).fill('::error title=c::fail: m'),
    '::error title=kindguard::20 more are in the log and the job summary.',
    ...Array<string>(10).fill('::warning title=c::warn: m'),
  ]);
});

test('a cause is annotated first and at its line, with its victims, remedy and evidence', () => {
  const [first = '', ...others] = annotations([finding('fail')], [{ ...unboundClaim, file: '/workspace/db.yaml' }]);
  expect(decodeURIComponent(first).split('\n')).toEqual([
    '::error title=Cause,file=db.yaml,line=31::shop/persistentvolumeclaim/data: it cannot be bound: storage class "gp3" does not exist',
    '  so shop/statefulset/db cannot be scheduled',
    '  so shop/service/db has no endpoints',
    '  so shop/deployment/api crashed 5 times: "cannot connect to db:5432"',
    'Try: leave out storageClassName, or use one that the cluster has: standard.',
    'Seen (event): storageclass.storage.k8s.io "gp3" not found',
  ]);
  expect(others).toEqual(['::error title=c::fail: m']);
});

test('what is only also seen is not annotated, though it is active', () => {
  expect(annotations([], [cause('a', { isBlamed: false })])).toEqual([]);
});

test('of 500 causes, the first three that are blamed are annotated, and count towards the ten', () => {
  const causes = Array.from({ length: 500 }, (_, n) => cause(`c${n}`, { active: n > 0 }));
  expect(annotations(times(8, 'fail'), causes)).toEqual([
    ...[1, 2, 3].map((n) => `::error title=Cause::c${n}: it broke`),
    ...Array<string>(6).fill('::error title=c::fail: m'),
    '::error title=kindguard::2 more are in the log and the job summary.',
  ]);
});

test.each([
  ['/workspace/e2e/a,b.yaml', 'e2e/a%2Cb.yaml'],
  ['/elsewhere/kind.yaml', '/elsewhere/kind.yaml'],
])('%s is annotated as %s, at its line', (file, shown) => {
  expect(annotations([finding('fail', { file, line: 3, column: 5 })])).toEqual([
    `::error title=c,file=${shown},line=3,col=5::fail: m`,
  ]);
});

test("a file is found from the step's own folder", () => {
  const text = renderAnnotations([finding('fail', { file: 'checks.yaml' })], {
    GITHUB_WORKSPACE: `${process.cwd()}/..`,
  });
  expect(text).toMatch(/file=[^/]+\/checks\.yaml::/);
});

test('a long message is left to the runner, which masks it before it cuts it', () => {
  expect(annotations([finding('fail', { message: 'a'.repeat(9000) })])[0]).toMatch(/::fail: a{9000}$/);
});

test('any text gives one command, from which the runner reads that text', async () => {
  const property = fc.property(awkwardText, awkwardText, (subject, message) => {
    const text = renderAnnotations([finding('fail', { subject: `s${subject}`, message: `m${message}` })], {});
    const [, title = '', body = ''] = /^::error title=([^,:\r\n]*)::([^\r\n]*)\n$/.exec(text) ?? [];
    expect([title, body].map(decodeURIComponent)).toEqual(['c', inert(`s${subject}: m${message}`)]);
    expect(text).not.toContain('##[');
  });
  await fc.assert(property, seeded);
});

test('calls in one step add to its summary, but never past the size at which the runner drops it', () => {
  const add = (file: string) => addToSummary({ GITHUB_STEP_SUMMARY: file }, { title: 't', findings: times(1, 'fail') });
  const nearlyFull = 'a'.repeat(1024 * 1024 - 10);
  const [roomy, full] = [sandbox.write('roomy.md', 'earlier\n'), sandbox.write('full.md', nearlyFull)];
  [roomy, full].forEach(add);
  expect(readFileSync(roomy, 'utf8')).toMatch(/^earlier\n### ❌ kindguard/);
  expect(readFileSync(full, 'utf8')).toHaveLength(nearlyFull.length);
});

test('commands write the summaries of ten steps, which leaves room for the post step', () => {
  const claim = (step: number) => claimSummary({ GITHUB_STEP_SUMMARY: `step_${step}`, RUNNER_TEMP: sandbox.folder });
  const claimed = Array.from({ length: 25 }, (_, step) => [claim(step), claim(step)]);
  expect(claimed.filter((calls) => calls.every(Boolean))).toHaveLength(10);
  expect(claimed.slice(10).flat()).not.toContain(true);
});
