import { RE2JS, RE2JSSyntaxException } from 're2js';

export interface Pattern {
  test(text: string): boolean;
  /** Where the first match starts, or -1. Much slower than `test`. */
  search(text: string): number;
}

/**
 * A regular expression as Kubernetes reads it: RE2. What RE2 refuses and JavaScript accepts, such as a lookahead, has
 * JavaScript's meaning. With `lines`, `^` and `$` match at each line.
 */
export function compilePattern(source: string, { lines = false } = {}): Pattern {
  try {
    const pattern = RE2JS.compile(source, lines ? RE2JS.MULTILINE : 0);
    return { test: (text) => pattern.test(text), search: (text) => firstMatch(pattern, text) };
  } catch (refusal) {
    if (!(refusal instanceof RE2JSSyntaxException)) throw refusal;
    const pattern = asJavaScript(source, lines);
    // The library has put the flag in front of the expression that it quotes.
    if (!pattern) throw new Error(refusal.message.replace('`(?m)', '`')); // eslint-disable-line preserve-caught-error -- it is the message
    return { test: (text) => pattern.test(text), search: (text) => text.search(pattern) };
  }
}

function firstMatch(pattern: RE2JS, text: string): number {
  const matcher = pattern.matcher(text);
  return matcher.find() ? matcher.start() : -1;
}

function asJavaScript(source: string, lines: boolean): RegExp | undefined {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  try {
    return new RegExp(source.slice(prefix.length), [...new Set(flags + (lines ? 'm' : ''))].join(''));
  } catch {
    return undefined;
  }
}
