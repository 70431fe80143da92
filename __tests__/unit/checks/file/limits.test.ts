import { describe, expect, test } from '@jest/globals';
import { problemsOf, withSteps } from '../../../support/checks-file.ts';

describe('past a limit', () => {
  const bomb = Array.from({ length: 12 }, (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level},`.repeat(9)}]`);

  test.each([
    ['size', `# ${'x'.repeat(1024 * 1024)}`, 'limit of 1 MiB'],
    ['nesting', `a: ${'['.repeat(5000)}`, 'limit of 100'],
    ['aliases', ['l0: &l0 x', ...bomb].join('\n'), 'aliases cannot be expanded'],
    ['CEL size', withSteps(`object: { of: cm/a, expr: '[${'1 + 1,'.repeat(900)}1] == []' }`), 'past a limit'],
    ['CEL nesting', withSteps(`object: { of: cm/a, expr: '${'('.repeat(5000)}true' }`), 'past a limit'],
  ])('of %s, the refusal says so', (_, text, message) => {
    expect(problemsOf(text)).toMatchObject([{ message: expect.stringContaining(message) }]);
  });
});

test('a file with more mistakes than can be listed gets the first thousand, and a count of the rest', () => {
  const problems = problemsOf(`tests: [{ name: a, steps: [${'{},'.repeat(1200)}] }]`);
  expect(problems).toHaveLength(1001);
  expect(problems.at(-1)?.message).toBe('has 200 more problems. Mend these first.');
});
