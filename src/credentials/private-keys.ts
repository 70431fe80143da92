import { removed } from './literal-remover.ts';

const begin = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----/;
const end = /-----END [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----/;
const body = '(?:(?!-----)[^]){0,16384}';

const fromBegin = new RegExp(`${begin.source}${body}(?:-----END [A-Z ]{1,50}-----)?`, 'g');
const untilEnd = new RegExp(`^${body}${end.source}`);
// A whole line of a key, as PEM and OpenSSH wrap it. The capitals tell it from a digest or a path.
const bodyLine = /(?<!\S)(?=[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?$)(?=(?:[a-z0-9+/]*[A-Z]){8})\S+/gm;

/** Also what is left of a key whose start was cut off with the start of a log. */
export function removePrivateKeys(text: string): string {
  const unframed = !text.includes('PRIVATE KEY')
    ? text
    : text.replace(fromBegin, removed).replace(untilEnd, (found) => {
        const lines = found.split('\n');
        return [...lines.slice(0, startOfKey(lines)), removed].join('\n');
      });
  return unframed.replace(bodyLine, removed);
}

/** Of lines that end with a key's last. The one before that may be of any length. */
function startOfKey(lines: string[]): number {
  const first = lines.findIndex((line) => /[A-Za-z0-9+/]{40}/.test(line));
  return Math.max(0, Math.min(first < 0 ? Infinity : first, lines.length - 2));
}

/** Which of these lines, each filtered by itself, are within a key, and would not be recognised alone. */
export function linesWithinKeys(lines: string[]): Set<number> {
  const within = new Set<number>();
  let isOpen = false;
  for (const [index, line] of lines.entries()) {
    const [begins, ends] = [begin.test(line), end.test(line)];
    const isBody = /(?:^|\s)[A-Za-z0-9+/]+={0,2}\s*$/.test(line.slice(-100));
    const isLast = end.test(lines[index + 1] ?? '') && !begin.test(lines[index + 1] ?? '');
    if (isBody && (isOpen || isLast)) within.add(index);
    if (begins || ends) isOpen = !ends;
  }
  return within;
}
