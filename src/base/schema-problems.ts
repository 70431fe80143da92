import { closest, distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import type { Problem } from './errors.ts';
import type { KeyPath, YamlSource } from './yaml-source.ts';

/** A remedy for an unknown name: the nearest known one if it is near enough, else all of them. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return 'Remove it.';
  const nearest = known.find((each) => each.toLowerCase() === name.toLowerCase()) ?? closest(name, known);
  return distance(name.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, name.length / 3)
    ? `Did you mean "${nearest}"?`
    : `Use one of: ${known.join(', ')}.`;
}

export const formatPath = (path: KeyPath): string =>
  path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .replace(/^\./, '');

/** Pass to `safeParse`: it keeps the keys that the object knows, which zod's own issue leaves out. */
export const keepKnownKeys: z.core.ParseContext<z.core.$ZodIssue> = {
  error: (issue) =>
    issue.code === 'unrecognized_keys' && issue.inst && 'shape' in issue.inst
      ? Object.keys(issue.inst.shape as object).join(' ')
      : undefined,
};

// Finding a key's line takes a walk through its map, so placing every issue of a huge file would take minutes.
const mostProblems = 100;

/** Places the first issues in the user's file. The issues come from a parse with `keepKnownKeys` of the value at `base`. */
export function schemaProblems(issues: z.core.$ZodIssue[], source: YamlSource, base: KeyPath = []): Problem[] {
  return issues.slice(0, mostProblems).flatMap((issue): Problem[] => {
    const path = [...base, ...issue.path];
    if (issue.code !== 'unrecognized_keys') {
      return [{ subject: formatPath(path) || 'the file', message: issue.message, ...source.locate(path) }];
    }
    return issue.keys.slice(0, mostProblems).map((key) => ({
      subject: formatPath([...path, key]),
      message: `unknown key "${key}". ${suggest(key, issue.message.split(' '))}`,
      ...source.locate([...path, key], 'key'),
    }));
  });
}
