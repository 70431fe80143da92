import { hash } from 'node:crypto';
import { unescape } from 'node:querystring';
import { Literals } from './literal-remover.ts';
import { shortestHidden, type OutsideValue, type PublicWords } from './public-words.ts';
import { spellingsOf } from './spellings.ts';

/** In values. Past the first, a value is removed only as it is written; past the second, the filter is incomplete. */
const limits = { spelt: 20_000, all: 400_000 };

// With fewer characters that are no ordinary word, it is a term such as `x509_expiry`, or a pod's random suffix.
const shortestOddity = 6;

// In words of one value. A longer one is a file, such as a script without spaces.
const mostOverlaps = 16;

// The API server quotes a value that it refuses, and a webhook or a policy may say anything.
const refusedValue = /(?<=\b(?:Invalid|Unsupported|Duplicate) value: ).*/g;
const refusal = /(?<=\bdenied (?:the )?request: |\bis invalid: |\bcannot be handled as an? ).*/g;
// The server goes on with its own words.
const endOfValue = /(?<=["}\]\d]): (?=[a-z]+ |[\w.[\]]+ in body |json: )|$/;

/** What a job has brought in from outside its repository. Each value gets a number, which stands in for it. */
export class OutsideValues {
  readonly words: PublicWords;
  /** To be removed from logs and messages. One that has since become an object's name is passed over. */
  readonly literals = new Literals((literal) => this.#isPublic(literal));
  readonly #numbers = new Map<string, number>();
  /** With whether its pieces have been learnt too. */
  readonly #learnt = new Map<string, boolean>();

  constructor(words: PublicWords) {
    this.words = words;
  }

  /** Values have been left out for lack of room. */
  get isFull(): boolean {
    return this.#learnt.size >= limits.all;
  }

  standInFor(value: string): string {
    const key = keyOf(value);
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#numbers.size + 1);
    return `[hidden ${this.#numbers.get(key)}]`;
  }

  /** Takes a string that was put into an object. Ordinary words of somebody's config file must not blank a log. */
  learn(text: string): void {
    for (const value of this.words.outsideValuesIn(text)) {
      const isAlone = value.text === text.trim() && !text.startsWith('-');
      const parts = value.text.split(/[-_.]/);
      const isTelling = isAlone
        ? parts.length > 2 || value.words.some((word) => this.words.oddPartsOf(word, 0).length > 0)
        : this.#isOdd(value);
      if (isTelling) this.#learnWithPieces(value);
    }
  }

  /** Takes what mixes values with a program's own words. */
  learnOdd(text: string): void {
    for (const value of this.words.outsideValuesIn(text)) if (this.#isOdd(value)) this.#learnWithPieces(value);
  }

  /** Takes what is known to be a password, however it reads. */
  learnPassword(value: string): void {
    if (value.length >= shortestOddity && !this.words.isKnown(value)) this.#remove(value);
  }

  /** For a string that was put into an object. */
  hide(text: string): string {
    return this.#replace(text, () => true);
  }

  /** For what mixes values with a program's own words, which stay. */
  hideOdd(text: string): string {
    return this.#replace(text, (value) => this.#isOdd(value));
  }

  /** For a description of objects, which has their values among titles and ids. */
  hideAgain(text: string): string {
    return text.replaceAll(/^([\w -]+:(?=\s))?(.*)/gm, (_, title: string | undefined, rest: string) => {
      return (title ?? '') + this.#replace(rest, (value) => this.#numbers.has(keyOf(value.text)));
    });
  }

  /** A refused value was never in any object. Its refusal is repeated in logs, Events and statuses. */
  hideRefused(text: string): string {
    if (!/ value: | request: | invalid: | handled as /.test(text)) return text;
    return text
      .replaceAll(refusedValue, (rest) => {
        const end = rest.search(endOfValue);
        this.learn(rest.slice(0, end));
        return this.hide(rest.slice(0, end)) + rest.slice(end);
      })
      .replaceAll(refusal, (words) => this.hideOdd(words));
  }

  #replace(text: string, isHidden: (value: OutsideValue) => boolean): string {
    let [shown, copiedTo] = ['', 0];
    for (const value of this.words.outsideValuesIn(text)) {
      if (!isHidden(value)) continue;
      shown += text.slice(copiedTo, value.at) + this.standInFor(value.text);
      copiedTo = value.at + value.text.length;
    }
    return shown + text.slice(copiedTo);
  }

  #isOdd({ words }: Pick<OutsideValue, 'words'>): boolean {
    return words.flatMap((word) => this.words.oddPartsOf(word)).join('').length >= shortestOddity;
  }

  /** A program may log the password of `-pVALUE` or `key_VALUE` alone, and decoded. */
  #learnWithPieces({ text, words }: OutsideValue): void {
    if (this.#learnt.get(text) ?? this.isFull) return;
    this.#remove(text);
    this.#learnt.set(text, true);
    for (const each of new Set([text, ...words])) {
      for (const piece of [each, withoutFlag(each), unescape(each), ...this.words.oddPartsOf(each)])
        if (piece.length >= shortestHidden && this.#isOdd({ words: [piece] })) this.#remove(piece);
      const decoded = /^[\w+/-]+=*$/.test(each) ? Buffer.from(each, 'base64').toString() : '';
      if (/^[ -~\t\r\n]+$/.test(decoded)) this.learn(decoded);
    }
    if (words.length > 2 && this.#learnt.size <= limits.spelt) this.#learnOverlaps({ text, words });
  }

  /** Where a value with punctuation begins in `user:VALUE@host` cannot be told. Short runs of words, which overlap, cover it. */
  #learnOverlaps({ text, words }: Omit<OutsideValue, 'at'>): void {
    const ends = [0];
    for (const word of words) ends.push(text.indexOf(word, ends.at(-1)) + word.length);
    const standIn = this.standInFor(text);
    for (const [from, first] of words.slice(0, mostOverlaps).entries()) {
      for (let to = from + 2; to <= Math.min(from + 4, words.length); to++) {
        const run = text.slice((ends[from + 1] ?? 0) - first.length, ends[to]);
        if (run.length >= shortestHidden && this.#isOdd({ words: words.slice(from, to) }))
          for (const each of [run, withoutFlag(run)]) this.literals.add(structuredClone(each), standIn);
      }
    }
  }

  #remove(value: string): void {
    if (this.#learnt.has(value) || this.isFull) return;
    // A slice would keep the whole object's text in memory.
    const own = structuredClone(value);
    this.#learnt.set(own, false);
    const standIn = this.standInFor(own);
    for (const spelling of this.#learnt.size > limits.spelt ? [own] : spellingsOf(own))
      this.literals.add(spelling, standIn);
  }

  #isPublic(literal: string): boolean {
    return this.#learnt.has(literal) && this.words.isKnown(literal);
  }
}

const withoutFlag = (text: string): string => text.replace(/^-[A-Za-z]/, '');

const keyOf = (value: string): string => (value.length > 64 ? hash('sha256', value) : structuredClone(value));
