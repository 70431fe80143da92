import { stripVTControlCharacters } from 'node:util';
import type { Environment } from '../base/world.ts';
import { secretEnv } from './known-secrets.ts';
import { Literals, removed, removeLiterals, shortestLiteral } from './literal-remover.ts';
import { removeShapes } from './redaction.ts';
import { spellingsOf } from './spellings.ts';

export type HiddenValue = [value: string, standIn: string];

/** Removes the values that it was told of, in every spelling, and whatever else has the shape of a credential. */
export class CredentialFilter {
  readonly #values = new Map<string, string>();
  readonly #literals = new Literals();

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

  get values(): HiddenValue[] {
    return [...this.#values];
  }

  /** The characters that it holds in memory. */
  get size(): number {
    return this.#literals.size;
  }

  /** Two filters in a row could each take half of a value, so another one's values are removed in the same pass. */
  apply(text: string, other?: CredentialFilter): string {
    const sets = other ? [this.#literals, other.#literals] : [this.#literals];
    const filter = (raw: string) => removeShapes(removeLiterals(raw, sets));
    if (!invisible.test(text)) return filter(text);
    // Colours can stand inside a value, or between it and its name, and are taken out before text is shown.
    return filter(stripVTControlCharacters(removeLiterals(text, sets)).replaceAll(new RegExp(invisible, 'gu'), ''));
  }
}

const invisible = /[^\P{Cc}\n\r\t]|\p{Cf}/u;

/** One that knows the job's own credentials. */
export const filterFor = (env: Environment): CredentialFilter => new CredentialFilter().hideAll(secretEnv(env));
