import { expect, test } from '@jest/globals';
import { NotYet } from '../../../../src/base/poll.ts';
import { CostError } from '../../../../src/checks/language/cost.ts';
import { textProblem } from '../../../../src/checks/language/text-match.ts';
import { onAny, onEvery } from '../../../../src/checks/waiting.ts';

test('an absence names the line that breaks it', () => {
  expect(textProblem('ok\na panic here\nok', { contains: ['x', 'panic'], absent: true })).toBe(
    'has "panic", which should be absent\n+ a panic here',
  );
});

test('a regular expression that runs away is stopped', () => {
  const text = `${'a'.repeat(60)}!`;
  expect(textProblem(text, { matches: '^(a+)+$' })).toMatch(/^lacks/);
  // Only what RE2 refuses can backtrack.
  expect(() => textProblem(text, { matches: '^(?=a)(a+)+$' })).toThrow(CostError);
});

test.each([onAny, onEvery])('a runaway on one pod is what %p throws, so that it is not tried again', async (ask) => {
  const errors = [new NotYet('lacks'), new Error('no answer'), new CostError('ran away')];
  await expect(ask(errors.map((error) => Promise.reject(error)))).rejects.toThrow(CostError);
});
