import { stemOf } from '../base/subject.ts';
import type { Baseline } from './baseline.ts';

type Run = Pick<Baseline, 'writes' | 'waits' | 'objects'>;

const part = /[a-z\d]+/gi;

const partsOfNames = ({ writes, waits, objects }: Run): Set<string> =>
  new Set(
    [...writes, ...waits, ...objects].flatMap(
      ({ namespace = '', name = '' }) => `${namespace} ${name}`.match(part) ?? [],
    ),
  );

const namespacesOf = ({ writes, objects }: Run): Set<string> =>
  new Set(
    [...writes, ...objects].flatMap(
      ({ resource, namespace, name }) => (resource === 'namespaces' ? name : namespace) ?? [],
    ),
  );

// An address, a uid, a time, a hash, and a short commit or the number of a run, as in an image's tag.
const generated =
  /\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[\da-f]{8}-[\da-f-]{27}\b|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\b[\da-f]{12,}\b|(?<=:(?:[\w.-]{0,60}[-.]g?)?)[\da-f]{7,}\b/g;

/**
 * Gives a name or a text without what differs from run to run. Nothing has to know how a suite makes up its names: a part
 * of a name that only one of the two runs has is taken for made up.
 */
export function rolesBetween(one: Run, other: Run): (text?: string) => string {
  const madeUp = partsOfNames(one).symmetricDifference(partsOfNames(other));
  // Namespaces are often named from a short list of words, so that two runs share some by chance.
  const madeUpNamespaces = namespacesOf(one).symmetricDifference(namespacesOf(other));
  const known = new Map<string, string>();
  // A small number is mostly a count, though it may also be in a name.
  const roleOf = (text: string) =>
    text
      .replaceAll(generated, '*')
      .replaceAll(/[a-z\d][a-z\d-]*/g, (each) => (madeUpNamespaces.has(each) ? '*' : each))
      .replaceAll(part, (each, at: number) =>
        madeUp.has(each) && (/\D/.test(each) || text[at - 1] === '-') ? '*' : each,
      )
      .replaceAll(/\*(?:[-.]\*)+/g, '*');
  return (text = '') => known.get(text) ?? known.set(text, roleOf(text)).get(text) ?? '';
}

/** A baseline has only public words, and a word of fewer than 8 letters always is. */
export const gistOf = (role: string): string =>
  (
    stemOf(role)
      .replaceAll(/\[hidden \d+\]|\(\d+ times\)|\b(once|twice|times)\b/g, '')
      .match(/(?<![\w.-])[a-z]{3,7}(?![\w-])/gi) ?? []
  ).join(' ');
