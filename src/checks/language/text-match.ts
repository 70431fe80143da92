import { lastLines } from '../../base/text.ts';
import { withinCost } from './cost.ts';

export interface TextExpectation {
  contains?: string | string[];
  matches?: string;
  absent?: boolean;
}

/** `^` and `$` match at each line. Go's leading `(?i)` is taken too, since operators' authors will write it. */
export function compilePattern(source: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  return new RegExp(source.slice(prefix.length), [...new Set(`m${flags}`)].join(''));
}

/** A headline and evidence, or undefined if the text is as expected. */
export function textProblem(text: string, { contains = [], matches, absent }: TextExpectation): string | undefined {
  const searches = [contains].flat().map((part) => ({ what: JSON.stringify(part), at: text.indexOf(part) }));
  if (matches !== undefined) {
    const at = withinCost('the regular expression', () => text.search(compilePattern(matches)));
    searches.push({ what: `a match for /${matches}/`, at });
  }
  if (absent) {
    const found = searches.find(({ at }) => at >= 0);
    return found && `has ${found.what}, which should be absent\n+ ${lineAround(text, found.at)}`;
  }
  const missing = searches.filter(({ at }) => at < 0).map(({ what }) => what);
  if (missing.length === 0) return undefined;
  const seen = text.trim()
    ? nearestLines(
        text,
        [contains].flat().find((part) => !text.includes(part)),
      )
    : ['(empty)'];
  return [`lacks ${missing.join(' and ')}`, ...seen.map((line) => `+ ${line}`)].join('\n');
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
