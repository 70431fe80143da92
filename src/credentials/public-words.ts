import { isIP } from 'node:net';
import { isOrdinary } from './ordinary-words.ts';
import { partBreaks, wordBreaks } from './word-index.ts';

/** A shorter word is shown wherever it comes from. */
export const shortestHidden = 8;

const escaped = (characters: string): string => characters.replaceAll(/./g, String.raw`\$&`);
const inWord = String.raw`[^\s${escaped(wordBreaks)}]`;
const partBreak = new RegExp(`[${escaped(partBreaks)}]+`);

const time = String.raw`\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)?|\d\d:\d\d:\d\d(?:\.\d{1,9})?`;
const amount = String.raw`(?:\d{1,12}(?:\.\d{1,9})?(?:[KMGTPE]i?B?|[nuµm]s|[kmshd%])){1,4}`;
const ipv6 = String.raw`(?:[\da-fA-F]{0,4}:){2,7}[\da-fA-F]{0,4}`;

// A time or an address holds what would end another word. Padding belongs to its base64.
const words = new RegExp(
  String.raw`(?:(?<form>${time}|${amount})|(?<address>${ipv6}))(?!${inWord})|${inWord}+(?:=+(?!${inWord}|[=[]))?`,
  'g',
);

// Those of every URL in a cluster, of our own stand-ins, and one that the guard of HelmReleases judges.
const builtIn = 'http https tcp udp grpc svc cluster local localhost true false null hidden redacted uninstall'.split(
  ' ',
);

/** A stretch of text that is not public. */
export interface OutsideValue {
  at: number;
  text: string;
  /** Its words. A random value may hold any punctuation, so it can be several. */
  words: string[];
}

interface Word {
  at: number;
  end: number;
  text: string;
  isPublic: boolean;
}

/** Tells what anyone who can read the repository knows already from what a job has brought in. */
export class PublicWords {
  readonly #names = new Set(builtIn);
  readonly #committed: { has(word: string): boolean };

  constructor(committed: { has(word: string): boolean } = new Set()) {
    this.#committed = committed;
  }

  /** Takes what is shown anyway, such as the name of an object, an image or a field. */
  addName(name: string): void {
    if (this.#names.has(name)) return;
    for (const [word] of name.matchAll(words))
      for (const each of [word, ...word.split(partBreak)]) this.#names.add(each);
    this.#names.add(name);
  }

  /** Those of `shortestHidden` characters or more. */
  *outsideValuesIn(text: string): Generator<OutsideValue> {
    if (text.length < shortestHidden) return;
    let stretch: Word[] = [];
    for (const { 0: word, index: at, groups } of text.matchAll(words)) {
      const isPublic = groups?.form !== undefined || (groups?.address ? isIP(word) > 0 : this.#isPublic(word));
      const next = { at, end: at + word.length, text: word, isPublic };
      // Pieces of a random value are short and rarely words. A real word stands for itself.
      const standsAlone = isPublic ? word.length > 5 || isWord(word) : oddLength(word) === 0 && word.length > 4;
      if (standsAlone || /\s/.test(text.slice(stretch.at(-1)?.end ?? at, at))) {
        yield* valueOf(text, stretch);
        stretch = [];
      }
      if (standsAlone) yield* valueOf(text, [next]);
      else stretch.push(next);
    }
    yield* valueOf(text, stretch);
  }

  isName(word: string): boolean {
    return this.#names.has(word);
  }

  /** It is a name, or is in the commit. */
  isKnown(word: string): boolean {
    return this.#names.has(word) || this.#committed.has(word);
  }

  /** The parts of the word that are neither public nor ordinary words. */
  oddPartsOf(word: string, rarePairs?: number): string[] {
    return word.split(partBreak).filter((part) => !this.isKnown(part) && !isOrdinary(part, rarePairs));
  }

  /** One that is put together from public parts is public too, as a chart's names are. */
  #isPublic(word: string): boolean {
    if (this.isKnown(word) || this.isKnown(word.replace(/=+$/, '')) || isIP(word) > 0) return true;
    if (/^v?\d{1,5}$|^v?\d{1,3}(?:\.\d{1,3}){1,2}$/.test(word)) return true;
    const parts = word.split(partBreak).filter(Boolean);
    // A large repository has nearly every number and every few letters.
    const isAnchored = parts.some((part) => isWord(part) || (this.#names.has(part) && /[a-z]/i.test(part)));
    return isAnchored && parts.every((part) => this.isKnown(part) || /^\d{1,3}$/.test(part));
  }
}

const isWord = (text: string): boolean => text.length >= 4 && isOrdinary(text, 0);

const oddLength = (word: string): number =>
  word.split(partBreak).reduce((sum, part) => sum + (isOrdinary(part, part.length < 8 ? 0 : 1) ? 0 : part.length), 0);

/** Without the public words at its ends, as in `app:VALUE@db:5432`. */
function* valueOf(text: string, stretch: Word[]): Generator<OutsideValue> {
  const isOfValue = ({ isPublic, text }: Word) => !isPublic || !/^(?:[a-z]{2,}|\d{2,}|[\d.]{7,})$/.test(text);
  if (stretch.every(({ isPublic }) => isPublic)) return;
  const own = stretch.slice(stretch.findIndex(isOfValue), stretch.findLastIndex(isOfValue) + 1);
  const [at = 0, end = 0] = [own[0]?.at, own.at(-1)?.end];
  if (end - at >= shortestHidden) yield { at, text: text.slice(at, end), words: own.map((word) => word.text) };
}
