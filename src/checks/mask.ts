import type { KeyPath } from '../base/yaml-source.ts';
import { literalRemover, removed, shortestLiteral } from '../credentials/literal-remover.ts';
import { fieldOf, isMap } from './language/values.ts';

/** Of a value with several lines. A shorter one is a bracket or a keyword. */
const shortestLine = 8;

/** The values that a run has met and that no finding may show. */
export class Mask {
  readonly #standIns = new Map<string, string>();

  hide(value: string, standIn = removed): void {
    if (value.length < shortestLiteral) return;
    const lines = value
      .split('\n')
      .map((line) => line.trim())
      .filter(({ length }) => length >= shortestLine);
    const encoded = [JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed()), base64(value)];
    for (const form of [value, value.trim(), ...lines, ...encoded]) {
      if (!this.#standIns.has(form)) this.#standIns.set(form, standIn);
    }
  }

  /** Takes a Secret, a patch for one, or what a step expects of one. */
  hideSecretData(secret: unknown): void {
    for (const field of secretFields) {
      const values = fieldOf(secret, field);
      for (const value of Object.values(isMap(values) ? values : {})) this.hideSecretValue(value);
    }
  }

  hideSecretValue(value: unknown): void {
    if (typeof value !== 'string') return;
    this.hide(value);
    const decoded = Buffer.from(value, 'base64').toString();
    if (base64(decoded) === value) this.hide(decoded);
  }

  apply(text: string): string {
    return literalRemover([...this.#standIns.keys()], (value) => this.#standIns.get(value) ?? removed)(text);
  }
}

const secretFields = ['data', 'stringData'];

/** Where a Secret has its values: `kubectl apply` copies them into an annotation too. */
export const holdsSecretData = ([first, second, third = 'kubectl']: KeyPath): boolean =>
  secretFields.includes(String(first)) ||
  (first === 'metadata' && (second ?? 'annotations') === 'annotations' && String(third).startsWith('kubectl'));

const base64 = (text: string): string => Buffer.from(text).toString('base64');
