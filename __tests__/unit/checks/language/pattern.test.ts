import { expect, test } from '@jest/globals';
import { celCondition, celProblem } from '../../../../src/checks/language/cel.ts';
import { CostError } from '../../../../src/checks/language/cost.ts';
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
  [String.raw`(?=.)\\A\[[:a:]\]`, String.raw`\A[a]`, 'A'],
  [String.raw`(?=.)(?<n>\x41\u0042)\k<n>\cI`, 'ABAB\t', 'AB'],
  ['(?=a)a[^]*[bc]', 'a-b', 'a-d'],
])('%s matches %j and not %j, in a step and in CEL', (matches, hit, miss) => {
  expect(textProblem(hit, { matches })).toBeUndefined();
  expect(textProblem(miss, { matches })).toMatch(/^lacks/);
  expect(textProblem(hit, { matches, absent: true })).toContain(`should be absent\n+ ${hit}`);
  expect(textProblem(miss, { matches, absent: true })).toBeUndefined();
  for (const expression of ['object.matches(pattern)', '[object].exists(each, each.matches(pattern))']) {
    expect([hit, miss].map((text) => inCel(expression, text, matches))).toEqual([true, false]);
  }
});

test.each([
  ['(?=e)exit[[:space:]]1', '[:space:]'],
  ['(?=e)[a[:^digit:]_]', '[:^digit:]'],
  [String.raw`\Apanic(?! ignored)`, String.raw`\A`],
  [String.raw`(?<!not )done\z`, String.raw`\z`],
  [String.raw`(?!x)[\p{L}]`, String.raw`\p`],
  [String.raw`(?!x)\Qa.b\E`, String.raw`\Q`],
  [String.raw`(a)\1\x{41}`, String.raw`\x`],
  ['(?!x)[]a]', '[]…]'],
  ['(?!x)[^]a]', '[^]…]'],
  [String.raw`done\Z`, String.raw`\Z`],
])('%s is an error, since JavaScript would misread %s', (matches, part) => {
  const complaint = `JavaScript has no \`${part}\``;
  expect(() => textProblem('', { matches, absent: true })).toThrow(complaint);
  expect(celProblem(`object.matches(r'${matches}')`, 'object', new Map())).toContain(complaint);
  expect(inCel('!object.matches(pattern)', '', matches)).toBe(false);
});

test('a lookahead that runs away is stopped in CEL too', () => {
  expect(() => inCel('object.matches(pattern) || true', `${'a'.repeat(60)}!`, '^(?=a)(a+)+$')).toThrow(CostError);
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
