import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { z } from 'zod';
import { formatPath, suggest } from '../../base/schema-problems.ts';
import type { KeyPath, YamlSource } from '../../base/yaml-source.ts';
import { celProblem, envNamesIn, isReserved } from '../language/cel.ts';
import { builtInNames } from '../language/scope.ts';
import { hasPlaceholder } from '../language/template.ts';
import { fieldOf, isMap, valueAt, type Fields } from '../language/values.ts';
import { namesObject } from '../steps/delete.ts';
import { chartProblem, valuesDocument } from '../steps/helm.ts';
import { patchDocument } from '../steps/patch.ts';
import { verbs, verbsIn } from '../steps/verbs.ts';
import { probeSchema } from '../steps/webhook.ts';
import { stepSchema } from './definition.ts';
import { nameProblem, type Meaning } from './fields.ts';
import { attempt, inspectShape, inspectTemplates, report, withEnv, type Inspection } from './inspection.ts';
import { readKubernetesYaml } from './kubernetes-yaml.ts';
import { besideFile, itemsOf, manifestsAt, manifestSchema } from './manifest-files.ts';
import { meaningsIn } from './shape.ts';

/** Reports what a step's shape cannot show, and notes what the step makes available to later ones. */
export function inspectStep(inspection: Inspection, source: YamlSource, path: KeyPath): void {
  const step = valueAt(source.value, path);
  if (!isMap(step)) return;
  inspectTemplates(inspection, source, path);
  for (const [meaning, written, at] of meaningsIn(stepSchema, step, path)) {
    const problem = meaningProblem(inspection, source, at, meaning, written);
    if (problem) report(inspection, source, at, problem);
  }
  for (const [key, problem] of verbProblems(step)) report(inspection, source, [...path, ...key], problem, 'key');
  if (typeof step.save === 'string' && !Object.hasOwn(builtInNames, step.save)) {
    const [verb] = verbsIn(step);
    const saves = verb && verbs[verb].saves;
    inspection.names.set(step.save, typeof saves === 'object' ? saves : undefined);
  }
}

function* verbProblems(step: Fields): Generator<[KeyPath, string]> {
  const [verb, ...others] = verbsIn(step);
  // A misspelt verb has been reported as an unknown key.
  if (!verb && Object.keys(step).every((key) => key in stepSchema.shape)) {
    yield [[], `the step does nothing. Give it one of: ${Object.keys(verbs).join(', ')}.`];
  }
  if (!verb) return;
  for (const other of others)
    yield [[other], `a step has one verb, and this has "${verb}". Start a new step with "-".`];
  if ('holds' in step && !verbs[verb].waits) yield [['holds'], `"${verb}" acts once, so nothing can hold. Remove it.`];
  if (typeof step.save !== 'string') return;
  if (!verbs[verb].saves) yield [['save'], `"${verb}" has no result to save. Remove it.`];
  const isTaken = ['object', 'file', ...Object.keys(builtInNames)].includes(step.save);
  if (isTaken || (/^[a-z]+$/.test(step.save) && isReserved(step.save))) {
    yield [['save'], `"${step.save}" has a meaning in CEL or in \${{ }} already. Choose another name.`];
  }
}

function meaningProblem(inspection: Inspection, source: YamlSource, at: KeyPath, meaning: Meaning, written: string) {
  if (meaning.is === 'shell') {
    return hasPlaceholder(written) ? 'a value never becomes part of a command. Pass it in "env".' : undefined;
  }
  if (meaning.is === 'cel') {
    if (hasPlaceholder(written)) return 'CEL has the same names as variables. Leave out the ${{ and }}.';
    for (const name of envNamesIn(written)) inspection.envNames.add(name);
    return celProblem(written, meaning.variable, inspection.names);
  }
  const text = String(withEnv(inspection.env, written));
  if (hasPlaceholder(text) || text === '') return undefined;
  const folder = dirname(source.locate([]).file ?? '');
  const path = besideFile(folder, text);
  const inspect = (file: string, schema: z.ZodType) => inspectFile(inspection, source, at, file, schema);
  switch (meaning.is) {
    case 'new baseline':
      inspection.baselines.add(text);
      return undefined;
    case 'baseline':
      if (inspection.baselines.has(text)) return undefined;
      if (inspection.baselines.size === 0) return `no step before this one is "baseline: ${text}". Add one.`;
      return `no step before this one is "baseline: ${text}". ${suggest(text, [...inspection.baselines])}`;
    case 'output path':
      inspection.written.add(path);
      return undefined;
    case 'input path':
      return inspection.written.has(path) || existsSync(path) ? undefined : `${path} does not exist. Check the path.`;
    case 'kustomization': {
      const found = attempt(inspection, source, at, () => manifestsAt(path));
      if (!found || 'kustomization' in found) return undefined;
      return `${path} ${existsSync(path) ? 'has no kustomization.yaml' : 'does not exist'}. Check the path.`;
    }
    case 'chart':
      return fieldOf(valueAt(source.value, at.slice(0, -1)), 'repo') ? undefined : chartProblem(text, path);
    case 'values':
      inspect(path, valuesDocument);
      return undefined;
    case 'patch':
    case 'probe': {
      const count = inspect(path, meaning.is === 'patch' ? patchDocument : probeSchema) ?? 1;
      return count === 1 ? undefined : `${path} must hold one document, and holds ${count}.`;
    }
    default: {
      if (meaning.is === 'manifests or object' && namesObject(folder, text)) return nameProblem(text);
      const found = attempt(inspection, source, at, () => manifestsAt(path));
      if (!found || 'kustomization' in found) return undefined;
      const counts = found.files.map((file) => inspect(file, manifestSchema));
      return counts.every((count) => count === 0) ? `${path} holds no manifests. Check the path.` : undefined;
    }
  }
}

/** Returns the number of documents in the file, or undefined if it could not be read. */
function inspectFile(inspection: Inspection, source: YamlSource, at: KeyPath, file: string, schema: z.ZodType) {
  // Names are only ever added, so a file that was sound for one step is sound for the later ones.
  if (inspection.documentCounts.has(file)) return inspection.documentCounts.get(file);
  const documents = attempt(inspection, source, at, () => readKubernetesYaml(file, formatPath(at)));
  if (documents) inspection.documentCounts.set(file, documents.length);
  for (const document of documents ?? []) {
    inspectTemplates(inspection, document, []);
    const paths = itemsOf(document.value)?.map((_, index) => ['items', index]) ?? [[]];
    for (const path of paths) inspectShape(inspection, document, schema, path);
  }
  return documents?.length;
}
