import * as z from 'zod';
import { messageOf } from '../../base/errors.ts';
import { durationHint, parseDuration } from '../../base/time.ts';
import { compilePattern } from '../language/pattern.ts';
import { manifestSchema } from './manifest-files.ts';

/** What a text means beyond its shape. Validation follows these into CEL and into other files. */
export type Meaning =
  | { is: 'cel'; variable: string }
  | { is: 'shell' | 'manifests' | 'manifests or object' | 'probe' | 'patch' | 'input path' | 'output path' }
  | { is: 'kustomization' | 'chart' | 'values' }
  | { is: 'new baseline' | 'baseline' };

export const meanings = z.registry<Meaning>();

export const text = z.string().min(1);

export function textMeaning(meaning: Meaning) {
  const schema = z.string().min(1);
  meanings.add(schema, meaning);
  return schema;
}

export const duration = z.string({ error: `must be ${durationHint}.` }).transform((value, context) => {
  const milliseconds = parseDuration(value);
  if (milliseconds === undefined) context.addIssue(`"${value}" is not ${durationHint}.`);
  return milliseconds ?? z.NEVER;
});

export const namespaceName = z
  .string()
  .regex(/^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/, 'must be a namespace: lower-case letters, digits and "-".');

export const objectNamePattern = /^[A-Za-z][\w.-]*\/[^/\s]+$/;

const kindsWithAnyName = /^(?:(?:cluster)?role(?:binding)?s?|csr|certificatesigningrequests?)[./]/i;

/** Why no object can be meant by a `kind/name`, if that shows without a cluster. */
export function nameProblem(text: string): string | undefined {
  const name = text.slice(text.indexOf('/') + 1);
  const impossible = kindsWithAnyName.test(text) ? /%|^\.\.?$/ : /[%*?[\]{}()|^$,\\]|^\.\.?$/;
  if (!impossible.test(name)) return undefined;
  return `no object can be named "${name}". A name is no pattern: select several objects by their labels.`;
}

export const objectName = z
  .string()
  .regex(objectNamePattern, { error: 'must be kind/name, such as deployment/web.', abort: true })
  .superRefine((text, context) => {
    const problem = nameProblem(text);
    if (problem) context.addIssue(problem);
  });

export const nodePath = z.string().regex(/^\//, 'must be an absolute path on the node.');

export const anyMap = z.record(z.string(), z.unknown());

export const oneOrMore = <Schema extends z.ZodType>(item: Schema) => z.union([item, z.array(item).min(1)]);

// A blank one would select everything.
export const labelSelector = z.string().regex(/\S/, 'must not be empty.');

export const webAddress = z
  .string()
  .regex(/^https?:\/\/\S+$/, { error: 'must be an http or https address.', abort: true })
  .refine((address) => URL.canParse(address), 'must be an http or https address.');

export const kustomized = z.strictObject({
  kustomize: textMeaning({ is: 'kustomization' }).describe('The folder of a kustomization.'),
  images: z
    .record(text, text)
    .optional()
    .describe('Replaces images in what it renders, as `name: new image`. Each name must be there.'),
});

export const downloaded = z.strictObject({
  url: webAddress.describe('Where to download a file of manifests.'),
  sha256: z
    .string()
    .regex(/^(?:sha256:)?[\dA-Fa-f]{64}$/, 'must be 64 hexadecimal digits, as sha256sum prints them.')
    .describe('The hash that the download must have.'),
});

export const manifests = oneOrMore(z.union([textMeaning({ is: 'manifests' }), manifestSchema, kustomized, downloaded]));

export const whichPods = z.enum(['all', 'any']).optional();

const regularExpression = text.superRefine((source, context) => {
  try {
    compilePattern(source);
  } catch (error) {
    context.addIssue(`${messageOf(error)}. For plain text, use "contains".`);
  }
});

/** What a step can expect of a log or a page. */
export const textKeys = {
  contains: oneOrMore(text).optional().describe('Text that it has, or a list of such texts.'),
  matches: regularExpression
    .optional()
    .describe('A regular expression (RE2) that it matches; `^` and `$` match at each line.'),
  absent: z.boolean().optional().describe('It can be read, and has nothing that `contains` or `matches` describes.'),
};

/** A check for a map: at most one of the keys is given or, if `required`, exactly one. */
export const oneOf = (keys: string[], { required = true } = {}) =>
  z.superRefine((value: object, context) => {
    const [first, second] = keys.filter((key) => key in value);
    if (second)
      context.addIssue({ code: 'custom', path: [second], message: `cannot stand with "${first}". Keep one.` });
    else if (required && !first) context.addIssue(`needs one of: ${keys.join(', ')}.`);
  });

/** A check for a map: where the key is given and not false, none of the others is. */
export const excludes = (key: string, others: string[]) =>
  z.superRefine((value: object, context) => {
    if (!Reflect.get(value, key)) return;
    for (const other of others.filter((each) => each in value)) {
      context.addIssue({ code: 'custom', path: [other], message: `cannot stand with "${key}". Use two steps.` });
    }
  });

/** A check for a map: where the key is given and not false, so is one of the others. */
export const needs = (key: string, others: string[]) =>
  z.superRefine((value: object, context) => {
    if (!Reflect.get(value, key) || others.some((each) => each in value)) return;
    context.addIssue({ code: 'custom', path: [key], message: `needs "${others.join('" or "')}" beside it.` });
  });

/** Checks for a map: both keys are given, or neither. */
export const together = (one: string, other: string) => [needs(one, [other]), needs(other, [one])];
