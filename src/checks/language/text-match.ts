import { lastLines } from '../../base/text.ts';
import { mebibyte } from '../../base/user-file.ts';
import { costLimit, withinCost } from './cost.ts';
import { compilePattern } from './pattern.ts';

export interface TextExpectation {
  contains?: string | string[];
  matches?: string;
  absent?: boolean;
}

/** A regular expression has the limit of one evaluation for each so many characters. */
export const textPerCost = 4 * mebibyte;

/** A headline and evidence, or undefined if the text is as expected. */
export function textProblem(text: string, { contains = [], matches, absent }: TextExpectation): string | undefined {
  const searches = [contains].flat().map((part) => ({
    what: JSON.stringify(part),
    isFound: text.includes(part),
    line: () => lineAround(text, text.indexOf(part)),
  }));
  if (matches !== undefined) searches.push(patternSearch(text, matches));
  if (absent) {
    const found = searches.find(({ isFound }) => isFound);
    return found && `has ${found.what}, which should be absent\n+ ${found.line()}`;
  }
  const missing = searches.filter(({ isFound }) => !isFound).map(({ what }) => what);
  if (missing.length === 0) return undefined;
  const seen = text.trim()
    ? nearestLines(
        text,
        [contains].flat().find((part) => !text.includes(part)),
      )
    : ['(empty)'];
  return [`lacks ${missing.join(' and ')}`, ...seen.map((line) => `+ ${line}`)].join('\n');
}

function patternSearch(text: string, source: string) {
  const pattern = compilePattern(source, { lines: true });
  const limit = costLimit * Math.max(1, Math.ceil(text.length / textPerCost));
  const bounded = <T>(work: () => T) => withinCost('the regular expression', work, limit);
  // Most matches lie within a line, and testing each is quicker than asking a long text where.
  const lineOfLongText = () =>
    text.length > mebibyte / 4 ? text.split('\n').find((line) => pattern.test(line)) : undefined;
  return {
    what: `a match for /${source}/`,
    isFound: bounded(() => pattern.test(text)),
    line: () => bounded(() => lineOfLongText() ?? lineAround(text, pattern.search(text))),
  };
}

function lineAround(text: string, at: number): string {
  const end = text.indexOf('\n', at);
  return text.slice(text.lastIndexOf('\n', at - 1) + 1, end < 0 ? undefined : end);
}

/** Lines that start as the missing text does, such as the same metric with another value; else the last ones. */
function nearestLines(text: string, missing = ''): string[] {
  const word = /^\w{4,}/.exec(missing)?.[0];
  const near = word ? text.split('\n').filter((line) => line.startsWith(word)) : [];
  return near.length > 0 ? near.slice(-8) : lastLines(text.trimEnd(), 8).split('\n');
}
