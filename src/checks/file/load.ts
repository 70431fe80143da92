import { dirname } from 'node:path';
import { InputError, type Problem } from '../../base/errors.ts';
import type { Location } from '../../base/finding.ts';
import { counted } from '../../base/text.ts';
import { readUserFile } from '../../base/user-file.ts';
import type { Environment } from '../../base/world.ts';
import type { KeyPath, YamlSource } from '../../base/yaml-source.ts';
import { guardSettings, type GuardSettings } from '../../analysers/flux/rules.ts';
import { builtInNames } from '../language/scope.ts';
import { fill } from '../language/template.ts';
import { fieldOf, valueAt, type Fields } from '../language/values.ts';
import { Mask } from '../mask.ts';
import { defaultWithin, fileSchema } from './definition.ts';
import { inspectStep } from './inspect-step.ts';
import { inspectShape, inspectTemplates, report, startInspection, type Inspection } from './inspection.ts';
import { parseChecksYaml, sizeLimits } from './kubernetes-yaml.ts';
import { parseShape } from './shape.ts';

export interface WrittenStep {
  /** With its `${{ }}` still to be filled in. */
  fields: Fields;
  location: Location;
}

export interface Test {
  name: string;
  location: Location;
  steps: WrittenStep[];
  finally: WrittenStep[];
}

/** A checks file that has been validated. */
export interface ChecksFile {
  path: string;
  /** What its paths are relative to. */
  folder: string;
  namespace: string;
  timeout?: number;
  within: number;
  guards?: GuardSettings;
  /** Shaped as a test with no `finally`. */
  setup: Test;
  tests: Test[];
  /** Shaped as a test with nothing but a `finally`. */
  finally: Test;
  /** Of all its tests, those that were not kept too. */
  testNames: string[];
  /** Knows the values of the environment variables that the file reads. */
  mask: Mask;
}

export interface LoadOptions {
  /** The input or flag that named the file. */
  subject: string;
  /** The names of the tests to keep. Default: all. With none, no step is kept or looked into. */
  only?: string[];
  /** Files that run together share one: what one file reads from `env` may turn up in another's failure. */
  mask?: Mask;
}

export const hasSteps = (file: Pick<ChecksFile, 'setup' | 'tests' | 'finally'>): boolean =>
  file.setup.steps.length + file.tests.length + file.finally.finally.length > 0;

const listedProblems = 1000;

/** Throws an InputError with the problems of the file, and of the files that it names. */
export function loadChecksFile(env: Environment, path: string, options: LoadOptions): ChecksFile {
  const { subject, only, mask = new Mask() } = options;
  const source = onlyDocument(path, subject);
  const inspection = startInspection(env);
  const headerKeys = ['namespace', 'timeout', 'within', 'guards'];
  inspectShape(inspection, source, fileSchema, []);
  for (const key of headerKeys) inspectTemplates(inspection, source, [key]);
  const steps = inspectSteps(inspection, source, only);
  if (inspection.problems.length === 0 && !hasSteps(steps) && !only && !fieldOf(source.value, 'guards')) {
    report(inspection, source, [], 'there is nothing to check. Add "tests" or "guards".');
  }

  for (const name of inspection.envNames) mask.hide(env[name] ?? '', `\${{ env.${name} }}`);
  if (inspection.problems.length > 0) throw new InputError(...worded(inspection.problems, path, mask));

  const header = fill({ ...(source.value as Fields), setup: [], tests: [], finally: [] }, new Map([['env', env]]));
  const { namespace = 'default', timeout, within = defaultWithin, guards } = parseShape(fileSchema, header);
  const settings = guards && guardSettings(guards, (inner) => source.locate(['guards', ...inner]));
  return { path, folder: dirname(path), namespace, timeout, within, guards: settings, ...steps, mask };
}

function onlyDocument(file: string, subject: string): YamlSource {
  const [source, second] = parseChecksYaml(readUserFile(file, subject, sizeLimits.checksFile), subject, file);
  if (!source) throw new InputError({ subject, file, message: `${file} is empty. Add "tests" or "guards".` });
  if (!second) return source;
  throw new InputError({ subject, ...second.locate([]), message: 'a checks file is one document. Remove the "---".' });
}

function inspectSteps(inspection: Inspection, source: YamlSource, only?: string[]) {
  const pathsOf = (...list: KeyPath): KeyPath[] => {
    const items = valueAt(source.value, list);
    return Array.isArray(items) ? items.map((_, index) => [...list, index]) : [];
  };
  const named = new Set<string>();
  // They name the findings of those two parts. A file with neither may have such a test, as it always could.
  const parts = ['setup', 'finally'];
  const taken = parts.some((part) => pathsOf(part).length > 0) ? parts : [];
  const all = pathsOf('tests').map((path) => {
    const name = valueAt(source.value, [...path, 'name']);
    inspectTemplates(inspection, source, [...path, 'name']);
    if (typeof name !== 'string') return { name: '', path };
    if (named.has(name)) report(inspection, source, [...path, 'name'], 'an earlier test has this name. Rename one.');
    if (taken.includes(name))
      report(inspection, source, [...path, 'name'], `"${name}" names a part of this file. Rename it.`);
    named.add(name);
    return { name, path };
  });

  for (const [name, fields] of Object.entries(builtInNames)) inspection.names.set(name, fields);
  const stepsAt = (...list: KeyPath) =>
    pathsOf(...list).map((path) => {
      inspectStep(inspection, source, path);
      return { fields: valueAt(source.value, path) as Fields, location: source.locate(path) };
    });
  const part = (name: string) => ({ name, location: source.locate([name], 'key'), steps: [], finally: [] });
  const partSteps = (name: string) => (only?.length === 0 ? [] : stepsAt(name));
  // In the order in which they run, since a step may read what an earlier one saved.
  return {
    setup: { ...part('setup'), steps: partSteps('setup') },
    tests: all
      .filter(({ name }) => only?.includes(name) ?? true)
      .map(({ name, path }) => ({
        name,
        location: source.locate(path),
        steps: stepsAt(...path, 'steps'),
        finally: stepsAt(...path, 'finally'),
      })),
    finally: { ...part('finally'), finally: partSteps('finally') },
    testNames: [...named],
  };
}

/** In the file's order, and once each: an alias repeats the problems of its anchor. */
function worded(problems: Problem[], path: string, mask: Mask): Problem[] {
  const distinct = Map.groupBy(problems, ({ file, line, column, message }) => `${file}:${line}:${column}:${message}`);
  const rank = ({ file = path }: Problem) => (file === path ? '' : file);
  const sorted = [...distinct.values()]
    .flatMap((same) => same.slice(0, 1))
    .sort(
      (a, b) => rank(a).localeCompare(rank(b)) || (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
    );
  const listed = sorted.slice(0, listedProblems).map((each) => ({ ...each, message: mask.apply(each.message) }));
  if (listed.length === sorted.length) return listed;
  const message = `has ${counted(sorted.length - listed.length, 'more problem')}. Mend these first.`;
  return [...listed, { subject: 'the file', file: path, message }];
}
