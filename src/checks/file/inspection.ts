import type { z } from 'zod';
import { InputError, messageOf, type Problem } from '../../base/errors.ts';
import { formatPath, schemaProblems, suggest } from '../../base/schema-problems.ts';
import type { Environment } from '../../base/world.ts';
import type { KeyPath, YamlSource } from '../../base/yaml-source.ts';
import {
  fillWith,
  hasPlaceholder,
  parseTemplate,
  placeholder,
  templatesIn,
  type Reference,
} from '../language/template.ts';
import { fieldOf, isMap, valueAt } from '../language/values.ts';
import { shapeIssues } from './shape.ts';

/** What validation knows at one point of the file, and what it has found so far. */
export interface Inspection {
  env: Environment;
  problems: Problem[];
  /** The names that can be read, each with its fields where those are fixed. */
  names: Map<string, readonly string[] | undefined>;
  baselines: Set<string>;
  /** Paths that an earlier step writes, and that need not exist yet. */
  written: Set<string>;
  /** The environment variables that the file reads. */
  envNames: Set<string>;
  /** Of the other files that have been inspected. */
  documentCounts: Map<string, number>;
}

export const startInspection = (env: Environment): Inspection => ({
  env,
  problems: [],
  names: new Map([['env', undefined]]),
  baselines: new Set(),
  written: new Set(),
  envNames: new Set(),
  documentCounts: new Map(),
});

export function report(
  inspection: Inspection,
  source: YamlSource,
  path: KeyPath,
  message: string,
  part?: 'key' | 'value',
) {
  inspection.problems.push({ subject: formatPath(path) || 'the file', message, ...source.locate(path, part) });
}

/** Reports each `${{ }}` at the path that is malformed, or that names what is not there. */
export function inspectTemplates(inspection: Inspection, source: YamlSource, base: KeyPath): void {
  for (const [template, path, part] of templatesIn(valueAt(source.value, base), base)) {
    try {
      for (const reference of parseTemplate(template).filter((each) => typeof each !== 'string')) {
        const problem = referenceProblem(inspection, reference);
        if (problem) report(inspection, source, path, problem, part);
      }
    } catch (error) {
      report(inspection, source, path, messageOf(error), part);
    }
  }
}

/** Reports where the value at the path is not of the schema's shape. What a saved value will decide has to wait. */
export function inspectShape(inspection: Inspection, source: YamlSource, schema: z.ZodType, base: KeyPath): void {
  const value = withEnv(inspection.env, valueAt(source.value, base));
  const isOpen = ({ path }: z.core.$ZodIssue) => hasPlaceholder(valueAt(value, path)) && !isStructural(path);
  const issues = shapeIssues(schema, value).filter((issue) => !isOpen(issue));
  inspection.problems.push(...schemaProblems(issues, source, base));
}

/** Fills in the environment, which is known already. Other names, and what has been reported, stay as they are. */
export function withEnv(env: Environment, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => withEnv(env, item));
  if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withEnv(env, item)]));
  try {
    return fillWith(
      value,
      (each) => (each[0] === 'env' ? fieldOf(env, each[1] ?? '') : undefined) ?? placeholder(each),
    );
  } catch {
    return value;
  }
}

/** Runs a reader of another file, and reports a failure to open it at the place that named the file. */
export function attempt<T>(inspection: Inspection, source: YamlSource, path: KeyPath, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    for (const problem of error instanceof InputError ? error.problems : [{ subject: '', message: messageOf(error) }]) {
      if (problem.line) inspection.problems.push(problem);
      else report(inspection, source, path, problem.message);
    }
    return undefined;
  }
}

// Tests, steps and the names that they save are fixed before anything runs.
const isStructural = (path: KeyPath): boolean =>
  /^(?:tests(?:\[\d+\])?|(?:setup|finally|tests\[\d+\]\.(?:steps|finally))(?:\[\d+\](?:\.save)?)?)?$/.test(
    formatPath(path),
  );

function referenceProblem({ env, names, envNames }: Inspection, reference: Reference): string | undefined {
  const [name, field = ''] = reference;
  if (!names.has(name)) {
    if (!names.has('nodes')) return `only env can be read here, not "${name}".`;
    const hint = name === 'secrets' || name === 'github' ? 'Pass it in through env.' : suggest(name, [...names.keys()]);
    return `nothing before this step saves "${name}". ${hint}`;
  }
  if (name === 'env') {
    if (reference.length !== 2) return `${placeholder(reference)} must name one variable, as \${{ env.HOME }} does.`;
    envNames.add(String(field));
    return fieldOf(env, field) === undefined
      ? `the environment variable ${field} is not set. Set it first.`
      : undefined;
  }
  const fields = names.get(name);
  if (!fields || field === '' || fields.includes(String(field))) return undefined;
  return `${name} has no "${field}". ${suggest(String(field), fields)}`;
}
