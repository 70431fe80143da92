import { stripVTControlCharacters } from 'node:util';
import type { Environment } from '../base/world.ts';
import { secretEnv } from './known-secrets.ts';
import { Literals, removed, removeLiterals, shortestLiteral } from './literal-remover.ts';
import type { OutsideValues } from './outside-values.ts';
import { removeShapes } from './redaction.ts';
import { spellingsOf } from './spellings.ts';

export type HiddenValue = [value: string, standIn: string];

/** For texts that hold more values than a log or a message does. */
export interface TextSort {
  /** It describes objects, so their hidden values go even where they are ordinary words. */
  isDescription?: boolean;
  /** It is a test's own, and may quote values that were never in the cluster. */
  isQuote?: boolean;
}

/** Removes the values that it was told of, in every spelling, and whatever else has the shape of a credential. */
export class CredentialFilter {
  /** Absent with `reveal`, and until the cluster's objects have been read. */
  outside: OutsideValues | undefined;
  readonly #values = new Map<string, string>();
  readonly #literals = new Literals((literal) => this.#isSpared(literal));
  #isSpared: (value: string) => boolean = () => false;

  /** The first stand-in that a value is given stays. */
  hide(value: string, standIn = removed): void {
    if (value.length < shortestLiteral || this.#values.has(value)) return;
    this.#values.set(value, standIn);
    for (const spelling of spellingsOf(value)) this.#literals.add(spelling, standIn);
  }

  hideAll(values: Iterable<string>): this {
    for (const value of values) this.hide(value);
    return this;
  }

  /** For values that turn out to be no secret. It is asked each time that one is found. */
  spare(isSpared: (value: string) => boolean): void {
    this.#isSpared = isSpared;
  }

  get values(): HiddenValue[] {
    return [...this.#values];
  }

  /** The characters that it holds in memory. */
  get size(): number {
    return this.#literals.size;
  }

  /** Two filters in a row could each take half of a value, so another one's values are removed in the same pass. */
  apply(text: string, { other, isDescription, isQuote }: { other?: CredentialFilter } & TextSort = {}): string {
    const outside = this.outside ?? other?.outside;
    const sets = [this.#literals, other && other.#literals, outside?.literals].filter((each) => each !== undefined);
    const filter = (raw: string) => {
      const shown = removeShapes(removeLiterals(raw, sets));
      if (!outside) return shown;
      return outside.hideRefused(isDescription ? outside.hideAgain(shown) : isQuote ? outside.hideOdd(shown) : shown);
    };
    if (!invisible.test(text)) return filter(text);
    // Colours can stand inside a value, or between it and its name, and are taken out before text is shown.
    return filter(stripVTControlCharacters(removeLiterals(text, sets)).replaceAll(new RegExp(invisible, 'gu'), ''));
  }
}

const invisible = /[^\P{Cc}\n\r\t]|\p{Cf}/u;

/** One that knows the job's own credentials. */
export const filterFor = (env: Environment): CredentialFilter => new CredentialFilter().hideAll(secretEnv(env));
