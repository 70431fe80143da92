import { stripVTControlCharacters } from 'node:util';

export const messageLimit = 4000;
export const longestLine = 16_384;

const control = /[^\P{Cc}\n\t]/gu;

// XML cannot hold the escape character, so Go writes the replacement character for it.
const colourInXml = /\uFFFD\[[\d;]*m/g;

export const withoutColours = (text: string): string =>
  stripVTControlCharacters(text).replaceAll(control, '').replaceAll(colourInXml, '');

/**
 * The credentials filter runs later, and would not know half a value. So only whole words go, and only from the end,
 * which leaves each value after its name. The filter knows the start of a value of several words by the mark after it.
 */
export function wholeWords(text: string, limit: number): string {
  if (text.length <= limit) return text;
  let end = limit;
  while (end > 0 && !/\s/.test(text.charAt(end))) end--;
  return `${text.slice(0, end).trimEnd()}…`;
}

export const asMessage = (text: string | undefined): string | undefined =>
  wholeWords(withoutColours(text ?? '').trim(), messageLimit) || undefined;

/** Takes no more lines once there is enough for a message. */
export const withLine = (text: string, line: string): string =>
  text.length > messageLimit ? text : `${text}\n${line}`;
