import { stripVTControlCharacters } from 'node:util';

/** Text with plain line ends, and nothing that moves a cursor, hides from a reader or is illegal in XML. */
export const printable = (text: string): string =>
  stripVTControlCharacters(text.toWellFormed())
    .replaceAll(/\r\n?|[\u0085\u2028\u2029]/g, '\n')
    .replaceAll(/[^\P{Cc}\n\t]|[\p{Cf}\uFFFE\uFFFF]/gu, '');

/**
 * Text that the runner cannot take for a command: `::` counts after leading white space, and `##[` anywhere. The colons
 * stay together, since they may begin a masked value.
 */
export const inert = (text: string): string =>
  printable(text)
    .replaceAll(/^([^\S\n]*)(?=::)/gm, '$1> ')
    .replaceAll('##[', '## [');
