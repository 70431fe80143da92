import { printable } from './inert.ts';

/**
 * The first lines that fit. A cut within a line could leave half of a masked value, which the runner no longer finds,
 * so a line is shown whole or not at all.
 */
export function wholeLines(text: string, limit: number): string {
  const kept: string[] = [];
  let room = limit;
  for (const line of printable(text).split('\n')) {
    if (room <= 0) return [...kept, '…'].join('\n');
    const shown = line.length <= room ? line : `(a line of ${line.length} characters is left out)`;
    kept.push(shown);
    room -= shown.length + 1;
  }
  return kept.join('\n');
}
