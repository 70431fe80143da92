import { expect, test } from '@jest/globals';
import { CostError } from '../../../../src/checks/language/cost.ts';
import { matches } from '../../../../src/checks/language/match.ts';
import { textProblem } from '../../../../src/checks/language/text-match.ts';

test('an absence names the line that breaks it', () => {
  expect(textProblem('ok\na panic here\nok', { contains: ['x', 'panic'], absent: true })).toBe(
    'has "panic", which should be absent\n+ a panic here',
  );
});

test('a regular expression that runs away is stopped', () => {
  expect(() => textProblem(`${'a'.repeat(60)}!`, { matches: '^(a+)+$' })).toThrow(CostError);
});
