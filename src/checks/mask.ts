import type { KeyPath } from '../base/yaml-source.ts';
import { CredentialFilter } from '../credentials/filter.ts';
import { fieldOf, isMap } from './language/values.ts';

/** The values that a run has met and that no finding may show, whether or not they ever reached the cluster. */
export class Mask extends CredentialFilter {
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
}

const secretFields = ['data', 'stringData'];

/** Where a Secret has its values: `kubectl apply` copies them into an annotation too. */
export const holdsSecretData = ([first, second, third = 'kubectl']: KeyPath): boolean =>
  secretFields.includes(String(first)) ||
  (first === 'metadata' && (second ?? 'annotations') === 'annotations' && String(third).startsWith('kubectl'));

const base64 = (text: string): string => Buffer.from(text).toString('base64');
