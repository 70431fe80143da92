import { describe, expect, test } from '@jest/globals';
import { problemsOf, withSteps } from '../../../support/checks-file.ts';

describe('past a limit', () => {
  const bomb = Array.from({ length: 12 }, (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level},`.repeat(9)}]`);
  const wide = `a: &a [${'0,'.repeat(50_000)}]\nb: [${'*a,'.repeat(5000)}]\n`;

  test.each([
    ['size', `# ${'x'.repeat(1024 * 1024)}`, 'limit of 1 MiB'],
    ['tokens', '#\n'.repeat(400_000), 'limit of 750000 tokens'],
    ['nesting', `a: ${'['.repeat(5000)}`, 'limit of 100'],
    ['aliases', ['l0: &l0 x', ...bomb].join('\n'), 'aliases cannot be expanded'],
    ['aliases of a large value', wide, 'aliases cannot be expanded'],
    ['CEL size', withSteps(`object: { of: cm/a, expr: '[${'1 + 1,'.repeat(900)}1] == []' }`), 'past a limit'],
    ['CEL nesting', withSteps(`object: { of: cm/a, expr: '${'('.repeat(5000)}true' }`), 'past a limit'],
  ])('of %s, the refusal says so', (_, text, message) => {
    expect(problemsOf(text)).toMatchObject([{ message: expect.stringContaining(message) }]);
  });
});

describe('a file with more mistakes than can be listed', () => {
  const repeated = (step: string, times: number) => `tests: [{ name: a, steps: [${`${step},`.repeat(times)}] }]`;

  test('is refused as a whole when the schema cannot report them all', () => {
    expect(problemsOf(repeated('1', 240_000))).toMatchObject([
      { subject: 'the file', message: 'has too many mistakes to list. Check that it is the right file.' },
    ]);
  }, 60_000);

  test('gets the first thousand, and a count of the rest', () => {
    const problems = problemsOf(repeated('{}', 1200));
    expect(problems).toHaveLength(1001);
    expect(problems.at(-1)?.message).toBe('has 200 more problems. Mend these first.');
  });
});
