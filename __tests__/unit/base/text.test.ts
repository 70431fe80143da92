import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { shellQuote } from '../../../src/base/text.ts';
import { awkwardText, seeded } from '../../support/awkward-text.ts';

test.each(['sh', 'bash'])('%s reads any quoted text as one word, unchanged', async (shell) => {
  const texts = (await fc.sample(awkwardText, seeded)).map((text) => text.toWellFormed());
  const printed = execFileSync(shell, ['-c', `printf '%s\\0' ${texts.map(shellQuote).join(' ')}`], {
    encoding: 'utf8',
  });
  expect(printed.split('\0').slice(0, -1)).toEqual(texts);
});
