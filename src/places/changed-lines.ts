import { mebibyte } from '../base/user-file.ts';
import { wordsIn, type Clue } from './clues.ts';
import { best } from './declarations.ts';
import type { ChangedFile, Range } from './diff.ts';
import { destinationsOf, type Destination, type Origin, type Written } from './origins.ts';
import { literalOf, mayRenderAs, outlineOf, type Entry } from './outline.ts';
import type { Sources } from './sources.ts';

/** An entry that the change has added or removed. */
export interface Change extends Written {
  /** In the tested commit. Where nothing took a removed line's place, it is the line above. */
  line: number;
  /** What its hunk has on the other side. */
  others: Entry[];
  /** The entry of the other side that has the same keys, if it is the only one. */
  counterpart?: Entry;
}

const most = { lines: 5000, size: 4 * mebibyte };

/** No deadline can interrupt this. What a large change loses is its largest files, which are mostly generated. */
export function changesIn(files: ChangedFile[]): Change[] {
  let [lines, size] = [0, 0];
  const sizeOf = ({ before, after }: ChangedFile) => before.length + after.length;
  return files
    .toSorted((a, b) => sizeOf(a) - sizeOf(b))
    .filter((file) => {
      const own = file.hunks.reduce((sum, { added, removed }) => sum + added.count + removed.count, 0);
      if (lines + own > most.lines || size + sizeOf(file) > most.size) return false;
      [lines, size] = [lines + own, size + sizeOf(file)];
      return true;
    })
    .sort((a, b) => a.file.localeCompare(b.file))
    .flatMap(changesOf);
}

function changesOf({ file, before, after, hunks }: ChangedFile): Change[] {
  const [was, is] = [sideOf(before), sideOf(after)];
  const pathOf = ({ path }: Entry) => path.join('.');
  const identity = (entry: Entry) => `${pathOf(entry)} ${entry.value}`;
  return hunks.flatMap((hunk) => {
    const [removed, added] = [was.entriesIn(hunk.removed), is.entriesIn(hunk.added)];
    const gap = Math.max(hunk.added.start - Number(added.length === 0), 1);
    const changes = (own: Entry[], others: Entry[], isRemoved: boolean) => {
      const [ownKept, kept] = [new Set(own.map(identity)), new Set(others.map(identity))];
      const byPath = Map.groupBy(
        others.filter((each) => !ownKept.has(identity(each))),
        pathOf,
      );
      const news = own.filter((entry) => !kept.has(identity(entry)) && !entry.isControl);
      const ownByPath = Map.groupBy(news, pathOf);
      return news.map((entry): Change => {
        const isPair = byPath.get(pathOf(entry))?.length === 1 && ownByPath.get(pathOf(entry))?.length === 1;
        const counterpart = isPair ? byPath.get(pathOf(entry))?.[0] : undefined;
        const document = (isRemoved ? was : is).documents.get(entry.document) ?? [];
        const line = isRemoved ? (counterpart?.line ?? gap) : entry.line;
        return { file, entry, document, isRemoved, line, others, counterpart };
      });
    };
    return [...changes(added, removed, false), ...changes(removed, added, true)];
  });
}

function sideOf(text: string) {
  const entries = outlineOf(text);
  const byLine = Map.groupBy(entries, ({ line }) => line);
  return {
    documents: Map.groupBy(entries, ({ document }) => document),
    entriesIn: ({ start, count }: Range) =>
      Array.from({ length: count }, (_, index) => byLine.get(start + index) ?? []).flat(),
  };
}

export interface Culprit {
  change: Change;
  /** The field of the object that it sets. */
  path: string[];
  clue: Clue;
}

/** The change that fits the clue, if it is clear which one is meant. `containers` are those that are not well. */
export function culpritFor(
  sources: Sources,
  changes: Change[],
  clue: Clue,
  origins: Origin[],
  containers: string[],
): Culprit | undefined {
  const found = changes.flatMap((change) => {
    const weight = weightOf(change, clue);
    if (weight === 0) return [];
    const destination = origins
      .flatMap((origin) => destinationsOf(sources, origin, change))
      .find((each) => isAllowed(each, clue) && isInSuspect(each, containers));
    return destination ? { change, clue, weight, ...destination } : [];
  });
  const sure = found.filter(({ isGuess }) => !isGuess);
  const likeliest = best(sure.length > 0 ? sure : found, ({ weight }) => weight);
  const isClear = sure.length > 0 || new Set(likeliest.map(({ path }) => path.join('.'))).size === 1;
  return isClear ? likeliest[0] : undefined;
}

/** A guess needs a value to go by. */
function isAllowed({ path, isGuess }: Destination, { key, values, words, lost }: Clue): boolean {
  return key.test(path.join('.')) && (!isGuess || (values ?? words ?? lost) !== undefined);
}

function isInSuspect({ items }: Destination, containers: string[]): boolean {
  const names = items.flat().filter(({ path, isControl }) => !isControl && /[cC]ontainers\.name$/.test(path.join('.')));
  return containers.length === 0 || names.every(({ value }) => containers.some((name) => mayRenderAs(value, name)));
}

/** How well it fits, if at all. */
function weightOf({ entry, isRemoved, others }: Change, { values, words, lost, beside = [] }: Clue): number {
  const wordsOf = ({ key, value }: Entry) => [value, ...wordsIn(`${key ?? ''} ${literalOf(value)}`)];
  const isOnlyHere = (word: string) =>
    wordsOf(entry).includes(word) &&
    !others.some((other) => other.path.join() === entry.path.join() && wordsOf(other).includes(word));
  if (values) return Number(!isRemoved && values.some((value) => holds(entry, value)));
  if (words) return isRemoved ? 0 : new Set(words.filter(isOnlyHere)).size;
  if (!lost) return entry.value ? (isRemoved ? 1 : 2) : 0;
  const hasCompany = beside.every((wanted) => entry.items[0]?.some(({ value }) => wanted.includes(value)));
  const wasName = (word: string) => entry.path.join('.') === 'metadata.name' && mayRenderAs(entry.value, word);
  return Number(isRemoved && hasCompany && lost.some((word) => word && (isOnlyHere(word) || wasName(word))));
}

function holds({ value }: Entry, wanted: string): boolean {
  if (value.includes('{{')) return literalOf(value).length > 2 && mayRenderAs(value, wanted);
  return value !== '' && (value === wanted || amountOf(value) === amountOf(wanted));
}

const units: Record<string, number> = {
  '': 1,
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
};

/** The API server rewrites a quantity such as `1024Mi` or `0.5`. Anything else equals nothing. */
function amountOf(text: string): number {
  const [, number, unit = ''] = /^([\d.]+)([a-z]*)$/i.exec(text) ?? [];
  return Math.round(Number(number) * (units[unit] ?? NaN) * 1000);
}
