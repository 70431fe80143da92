import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect } from '@jest/globals';
import type { Call } from './sandbox.ts';

/** What one test of a fixture must report. */
export interface Expectation {
  name: string;
  outcome: string;
  line: number;
  has: string[];
  lacks: string[];
}

export const checksFixture = (name: string): string =>
  fileURLToPath(new URL(`../fixtures/checks/${name}.yaml`, import.meta.url));

/** Reads the comments that the fixtures' README describes. */
export function expectationsOf(fixture: string): Expectation[] {
  const expectations: Expectation[] = [];
  for (const [index, text] of readFileSync(checksFixture(fixture), 'utf8').split('\n').entries()) {
    const name = /^ {2}- name: (.+)/.exec(text)?.[1];
    if (name) expectations.push({ name, outcome: 'pass', line: index + 1, has: [], lacks: [] });
    const [, word, part = ''] = /^ +# (fail|unknown|warn|and|not): (.+)/.exec(text) ?? [];
    const current = expectations.at(-1);
    if (!word || !current) continue;
    current.line = index + 2;
    current[word === 'not' ? 'lacks' : 'has'].push(part);
    if (word !== 'and' && word !== 'not') current.outcome = word;
  }
  return expectations;
}

export function expectAsCommented(call: Call, fixture: string, { name, outcome, line, has, lacks }: Expectation): void {
  const { findings, stdout, stderr } = call;
  // A file that was refused has findings of the check "input". They show here, as does a setup that failed.
  const own = findings.filter(
    (each) => each.check !== 'checks' || each.subject === name || (each.subject === 'setup' && each.outcome !== 'pass'),
  );
  expect(own).toEqual([expect.objectContaining({ check: 'checks', file: checksFixture(fixture), outcome, line })]);
  for (const text of has) expect(own[0]?.message).toContain(text);
  for (const text of lacks) expect(stdout + stderr).not.toContain(text);
}
