import { RE2JS, RE2JSSyntaxException } from 're2js';

export interface Pattern {
  test(text: string): boolean;
  /** Where the first match starts, or -1. Much slower than `test`. */
  search(text: string): number;
}

/**
 * A regular expression as Kubernetes reads it: RE2. What RE2 refuses and JavaScript accepts, such as a lookahead, has
 * JavaScript's meaning, and can backtrack: run it `withinCost`. With `lines`, `^` and `$` match at each line.
 */
export function compilePattern(source: string, { lines = false } = {}): Pattern {
  try {
    const pattern = RE2JS.compile(source, lines ? RE2JS.MULTILINE : 0);
    return { test: (text) => pattern.test(text), search: (text) => firstMatch(pattern, text) };
  } catch (refusal) {
    if (!(refusal instanceof RE2JSSyntaxException)) throw refusal;
    // The library has put the flag in front of the expression that it quotes.
    const pattern = asJavaScript(source, lines, refusal.message.replace('`(?m)', '`'));
    return { test: (text) => pattern.test(text), search: (text) => text.search(pattern) };
  }
}

function firstMatch(pattern: RE2JS, text: string): number {
  const matcher = pattern.matcher(text);
  return matcher.find() ? matcher.start() : -1;
}

function asJavaScript(source: string, lines: boolean, refusal: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  let pattern: RegExp;
  try {
    pattern = new RegExp(source.slice(prefix.length), [...new Set(flags + (lines ? 'm' : ''))].join(''));
  } catch {
    throw new Error(refusal);
  }
  const misread = misreadByJavaScript(source);
  if (misread === undefined) return pattern;
  throw new Error(
    `neither RE2 nor JavaScript can read all of it. RE2 says "${refusal}", and JavaScript has no \`${misread}\`. Keep to the syntax of one of them`,
  );
}

const escapes = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|c[A-Za-z]|k<|[^])/g;
const escapesAndClasses = /\\[^]|\[(?:\\[^]|[^\\\]])*\]/g;

/** JavaScript takes syntax that it does not know for plain characters: `\A` is an A. */
function misreadByJavaScript(source: string): string | undefined {
  for (const { 0: part, index } of source.matchAll(escapesAndClasses)) {
    // To RE2, a bracket that comes first in a class is a member. JavaScript's `[^]`, for any character, has no second one.
    const isClosedLater = () =>
      source
        .slice(index + part.length)
        .replaceAll(escapesAndClasses, '')
        .includes(']');
    if (part === '[]' || (part === '[^]' && isClosedLater())) return `${part}…]`;
    const namedClass = /(?<=.)\[:\^?[a-z]+:\]$/.exec(part);
    if (namedClass) return namedClass[0];
  }
  return source.match(escapes)?.find((escape) => /^\\(?![bBdDfnrsStvwW])[A-Za-z]$/.test(escape));
}
