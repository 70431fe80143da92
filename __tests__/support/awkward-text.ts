import * as fc from 'fast-check';

export const seeded = { seed: 20_260_801, numRuns: 200 };

const pieces = [
  ['::', '::error::', '##[', '##[error]', '#', '[', ':', '%0A', '%', ','],
  ['\n', '\r', '\r\n', ' ', '\t', '\u0085', '\u2028', '\u00a0', '\u200b', '\ufeff', '\u001b[31m', '\u0007', '\ud800'],
  ['<', '>', '</code>', '<!--', ']]>', '&', '&amp;', '"', "'", '`', '```', '*', '_', '|', '@you', '![a](b)'],
  ['$HOME', '$(echo a)', '\\', ';', '- ', '? ', '{', '&a', '*a', '---', 'yes', 'null', '~', '010', '1e3', '2026-01-01'],
  ['a', 'é', '😀'],
].flat();

/** Text of pieces that mean something to a runner, a terminal, a shell, XML, Markdown or YAML. */
export const awkwardText = fc.array(fc.constantFrom(...pieces), { maxLength: 10 }).map((parts) => parts.join(''));

/** The lines that a runner would act on: it ends a line at CR too, and finds the old form anywhere. */
export const runnerCommands = (log: string): string[] =>
  log.split(/\r\n?|\n/).filter((line) => /^[\s\u0085]*::|##\[/.test(line));
