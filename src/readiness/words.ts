import { conventions } from './conventions.ts';

export type Tone = 'bad' | 'busy' | 'doubtful' | 'good' | 'step';

const lists = Object.values(conventions).filter((each) => each instanceof Set) as Set<string>[];
const phrases = new Set(lists.flatMap((list) => [...list].filter((word) => word.includes('_'))));

/** `NodeTimedOut` gives `node` and `timed_out`. */
export function wordsOf(text: string): string[] {
  const parts = (text.slice(0, 200).match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((part) => part.toLowerCase());
  const words: string[] = [];
  while (parts.length > 0) {
    const length = [3, 2].find((count) => phrases.has(parts.slice(0, count).join('_'))) ?? 1;
    words.push(parts.splice(0, length).join('_'));
  }
  return words;
}

export const hasWord = (text: string, list: ReadonlySet<string>): boolean =>
  wordsOf(text).some((word) => list.has(word));

const isGood = (word: string): boolean =>
  [conventions.finished, conventions.required, conventions.good].some((list) => list.has(word));

const isNegated = (words: string[], index: number): boolean =>
  words.slice(Math.max(index - 2, 0), index).some((word) => ['no', 'not', 'non', 'without'].includes(word));

function toneOfWord(word: string): Tone | undefined {
  if (isGood(word)) return 'good';
  const listed = (['bad', 'busy', 'doubtful', 'step'] as const).find((tone) => conventions[tone].has(word));
  return listed ?? (word !== 'disabled' && isGood(word.replace(/^(un|in|dis)/, '')) ? 'bad' : undefined);
}

const opposite: Partial<Record<Tone, Tone>> = { good: 'bad', step: 'bad', bad: 'good' };

/** What a phase, a reason or a condition's type says. The worst word decides. */
export function toneOf(text: string): Tone | undefined {
  const words = wordsOf(text);
  const tones = words.map((word, index) => {
    const tone = toneOfWord(word);
    return tone && isNegated(words, index) ? opposite[tone] : tone;
  });
  if (!tones.includes('bad') && conventions.finished.has(words.at(-1) ?? '')) return 'good';
  return (['bad', 'busy', 'doubtful', 'good', 'step'] as const).find((tone) => tones.includes(tone));
}

/** Whether it names a fault outright. `NotActive` only says what is not so. */
export const namesFault = (text: string): boolean =>
  wordsOf(text).some(
    (word, index, words) => (conventions.bad.has(word) || word === 'invalid') && !isNegated(words, index),
  );
