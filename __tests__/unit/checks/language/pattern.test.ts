import { expect, test } from '@jest/globals';
import { celCondition, celProblem } from '../../../../src/checks/language/cel.ts';
import { textProblem } from '../../../../src/checks/language/text-match.ts';

const inCel = (expression: string, text: string, pattern: string) =>
  celCondition(expression, 'object', new Map([['pattern', pattern]]))(text) === undefined;

test.each([
  ['exit[[:space:]]1', 'exit 1', 'exit:]1'],
  [String.raw`\Apanic`, 'panic', 'Apanic'],
  [String.raw`done\z`, 'done', 'donez'],
  [String.raw`^\p{L}+$`, 'café', 'p{L}'],
  [String.raw`\Qa.b\E`, 'a.b', 'QaxbE'],
  ['(?i)PANIC', 'panic', 'calm'],
  ['a(?i:B)(?P<c>c)', 'abc', 'Abc'],
  ['error(?! ignored)', 'error here', 'error ignored'],
  [String.raw`(?i)(a)\1`, 'AA', 'ab'],
])('%s matches %j and not %j, in a step and in CEL', (matches, hit, miss) => {
  expect(textProblem(hit, { matches })).toBeUndefined();
  expect(textProblem(miss, { matches })).toMatch(/^lacks/);
  expect(textProblem(hit, { matches, absent: true })).toContain(`should be absent\n+ ${hit}`);
  expect(textProblem(miss, { matches, absent: true })).toBeUndefined();
  for (const expression of ['object.matches(pattern)', '[object].exists(each, each.matches(pattern))']) {
    expect([hit, miss].map((text) => inCel(expression, text, matches))).toEqual([true, false]);
  }
});

test('^ and $ match at each line in a step, and only at the ends in CEL', () => {
  expect(textProblem('a\nb\nc', { matches: '^b$' })).toBeUndefined();
  expect(inCel('object.matches(pattern)', 'a\nb\nc', '^b$')).toBe(false);
});

test('the line of a match in a long text is shown', () => {
  const text = `${'calm\n'.repeat(100_000)}a panic here\ncalm\n`;
  expect(textProblem(text, { matches: 'pan.c', absent: true })).toMatch(/\n\+ a panic here$/);
});

test('an expression that nothing can read is refused before CEL runs', () => {
  expect(celProblem("object.name.matches('(a')", 'object', new Map())).toContain('missing closing )');
  expect(celProblem("object.name.matches('(?i)a')", 'object', new Map())).toBeUndefined();
});
