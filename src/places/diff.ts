import type { Repository } from './git.ts';

/** Lines that follow each other. With a `count` of 0, they would stand before `start`. */
export interface Range {
  start: number;
  count: number;
}

export interface Hunk {
  removed: Range;
  added: Range;
}

export interface ChangedFile {
  file: string;
  before: string;
  after: string;
  hunks: Hunk[];
}

const isIn = ({ start, count }: Range, line: number): boolean => line >= start && line < start + count;

// The context is the whole file, so one command gives both versions. A larger file counts as binary.
const command = [
  ...['-c', 'core.quotePath=false', '-c', 'core.bigFileThreshold=1m', 'diff-tree', '-r', '--patch', '--find-renames'],
  ...['--unified=1000000', '--ignore-cr-at-eol', '--no-prefix', '--diff-filter=AMR'],
];

/** The text files that differ, but for deleted ones, which have no line to annotate. */
export async function changedFiles({ git }: Repository, from: string, to: string, paths: string[]) {
  const patch = await git([...command, from, to, '--', ...paths]);
  return patch.split(/(?<=^|\n)diff --git /).flatMap((each) => changedFile(each) ?? []);
}

function changedFile(patch: string): ChangedFile | undefined {
  const header = /\n\+\+\+ ([^\t\n]+)\t?\n@@ .*\n/.exec(patch);
  if (!header?.[1]) return undefined;
  const [before, after, hunks]: [string[], string[], Hunk[]] = [[], [], []];
  let open: Hunk | undefined;
  for (const line of patch.slice(header.index + header[0].length, -1).split('\n')) {
    const [sign, text] = [line[0], line.slice(1)];
    if (sign === '\\') continue;
    if (sign !== '+' && sign !== '-') open = undefined;
    else {
      const next = (lines: string[]) => ({ start: lines.length + 1, count: 0 });
      if (!open) hunks.push((open = { removed: next(before), added: next(after) }));
      open[sign === '+' ? 'added' : 'removed'].count++;
    }
    if (sign !== '+') before.push(text);
    if (sign !== '-') after.push(text);
  }
  return { file: header[1], before: before.join('\n'), after: after.join('\n'), hunks };
}

/** Where a line stands after the change. Nowhere, if the change removes or replaces it. */
export function lineAfter({ hunks }: ChangedFile, line: number): number | undefined {
  if (hunks.some(({ removed }) => isIn(removed, line))) return undefined;
  const earlier = hunks.filter(({ removed }) => removed.start <= line);
  return earlier.reduce((shifted, { removed, added }) => shifted + added.count - removed.count, line);
}
