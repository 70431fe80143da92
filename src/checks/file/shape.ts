import * as z from 'zod';
import { keepKnownKeys } from '../../base/schema-problems.ts';
import type { KeyPath } from '../../base/yaml-source.ts';
import { isMap, pathText, typeName } from '../language/values.ts';
import { meanings, type Meaning } from './fields.ts';

type Issue = z.core.$ZodIssue;

/** A value was not of its schema's shape once `${{ }}` had been filled in. */
export class ShapeError extends Error {}

export function shapeIssues(schema: z.ZodType, value: unknown): Issue[] {
  try {
    return schema.safeParse(value, wording).error?.issues.flatMap(narrowed) ?? [];
  } catch (error) {
    // Zod passes a list's issues on as arguments, of which a call takes some 100,000.
    if (!(error instanceof RangeError)) throw error;
    return [{ code: 'custom', path: [], message: 'has too many mistakes to list. Check that it is the right file.' }];
  }
}

export function parseShape<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const lines = shapeIssues(schema, value).map((issue) => {
    const message = issue.code === 'unrecognized_keys' ? `unknown key "${issue.keys.join('", "')}".` : issue.message;
    return `${pathText(issue.path)}: ${message}`;
  });
  throw new ShapeError(`with its values filled in, ${lines.join('\n')}`);
}

/** Each text that has a meaning. The value need not be valid, so that one mistake does not hide the next. */
export function* meaningsIn(
  schema: z.core.$ZodType,
  value: unknown,
  path: KeyPath,
): Generator<[Meaning, string, KeyPath]> {
  const meaning = meanings.get(schema);
  if (meaning && typeof value === 'string') yield [meaning, value, path];
  else if (schema instanceof z.ZodOptional) yield* meaningsIn(schema.unwrap(), value, path);
  else if (schema instanceof z.ZodUnion) {
    // An inline object may have a key that means a path in another form.
    const fits = (option: z.core.$ZodType) => isMap(value) && shapeIssues(option as z.ZodType, value).length === 0;
    const fitting = schema.options.find(fits);
    for (const option of fitting ? [fitting] : schema.options) yield* meaningsIn(option, value, path);
  } else if (schema instanceof z.ZodArray && Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* meaningsIn(schema.element, item, [...path, index]);
  } else if (schema instanceof z.ZodRecord && isMap(value)) {
    for (const key of Object.keys(value)) yield* meaningsIn(schema.keyType, key, [...path, key]);
  } else if (schema instanceof z.ZodObject && isMap(value)) {
    for (const [key, field] of Object.entries<z.ZodType>(schema.shape)) {
      if (key in value) yield* meaningsIn(field, value[key], [...path, key]);
    }
  }
}

const typeWords: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  null: 'null',
};

const expectedWord = ({ expected }: { expected: string }): string => typeWords[expected] ?? 'a map';

function wrongType(expected: string[], input: unknown): string {
  if (input === undefined) return `is missing. Add it: ${expected.join(' or ')}.`;
  const quote = expected.includes('text') && typeof input !== 'object' ? ' Put it in quotes.' : '';
  return `must be ${expected.join(' or ')}, and is ${typeName(input)}.${quote}`;
}

const wording: z.core.ParseContext<Issue> = {
  reportInput: true,
  error: (issue) => {
    if (issue.code === 'invalid_type') return wrongType([expectedWord(issue)], issue.input);
    if (issue.code === 'invalid_value') return `must be one of: ${issue.values.map(String).join(', ')}.`;
    if (issue.code === 'too_big') return `must be at most ${issue.maximum}.`;
    if (issue.code !== 'too_small') return keepKnownKeys.error?.(issue);
    return issue.origin === 'number' ? `must be at least ${issue.minimum}.` : 'must not be empty.';
  },
};

/** Zod gives the issues of every form that a value may take. The user meant the form of the type that they wrote. */
function narrowed(issue: Issue): Issue[] {
  if (issue.code === 'invalid_key') return issue.issues.map((each) => ({ ...each, path: issue.path }));
  if (issue.code !== 'invalid_union') return [issue];
  const [meant] = issue.errors
    .filter((form) => form.flatMap(typesWanted).length === 0)
    .sort((a, b) => mistakesIn(a, issue.input) - mistakesIn(b, issue.input));
  if (meant) return meant.flatMap((each) => narrowed({ ...each, path: [...issue.path, ...each.path] }));
  return [{ ...issue, message: wrongType([...new Set(issue.errors.flat().flatMap(typesWanted))], issue.input) }];
}

/** Of several forms that are maps, the one with the fewest mistakes was meant, unless it knows none of the keys. */
function mistakesIn(form: Issue[], input: unknown): number {
  const keys = isMap(input) ? Object.keys(input).length : 0;
  const unknown = form.flatMap((each) =>
    each.code === 'unrecognized_keys' && each.path.length === 0 ? each.keys : [],
  );
  return keys > 0 && unknown.length === keys ? Number.MAX_SAFE_INTEGER : form.length;
}

/** Empty unless the issue is that the whole value has another type. */
function typesWanted(issue: Issue): string[] {
  if (issue.path.length > 0) return [];
  if (issue.code === 'invalid_type') return [expectedWord(issue)];
  const forms = issue.code === 'invalid_union' ? issue.errors.map((form) => form.flatMap(typesWanted)) : [];
  return forms.every((types) => types.length > 0) ? forms.flat() : [];
}
