import { expect, test } from '@jest/globals';
import { problemsOf } from '../support/checks-file.ts';

test.each([
  ['tokens', '#\n'.repeat(400_000), 'limit of 750000 tokens'],
  [
    'aliases of a large value',
    `a: &a [${'0,'.repeat(50_000)}]\nb: [${'*a,'.repeat(5000)}]\n`,
    'aliases cannot be expanded',
  ],
])('past the limit of %s, the refusal says so', (_, text, message) => {
  expect(problemsOf(text)).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test('a file is refused as a whole when the schema cannot report all its mistakes', () => {
  expect(problemsOf(`tests: [{ name: a, steps: [${'1,'.repeat(240_000)}] }]`)).toMatchObject([
    { subject: 'the file', message: 'has too many mistakes to list. Check that it is the right file.' },
  ]);
});
