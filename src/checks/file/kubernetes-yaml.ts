import { Schema, type Scalar, type ScalarTag } from 'yaml';
import { mebibyte, readUserFile } from '../../base/user-file.ts';
import { parseYaml, type YamlSource } from '../../base/yaml-source.ts';
import { keyText, kubernetesScalars } from './kubernetes-scalars.ts';

export const sizeLimits = { checksFile: mebibyte, manifest: 8 * mebibyte };

const onlyOurTags = { schema: 'failsafe', resolveKnownTags: false };

/** Values are read as kubectl reads them. The keys are kindguard's own: text, each once, and never replaced by `<<`. */
export const parseChecksYaml = (text: string, subject: string, file?: string): YamlSource[] =>
  parseYaml(text, { subject, file }, { ...onlyOurTags, stringKeys: true, customTags: kubernetesScalars });

/** Reads all of a manifest as kubectl does, so that filling in a value changes nothing else. */
export function parseKubernetesYaml(text: string, subject: string, file?: string): YamlSource[] {
  const parse = (yaml: string) =>
    parseYaml(yaml, { subject, file }, { ...onlyOurTags, uniqueKeys: false, customTags: manifestTags });
  const objects = jsonObjectsIn(text);
  if (objects.length < 2) return parse(text);
  // As one list, each stays on its line.
  return parse(`[${objects.join(',')}]`).flatMap((list) =>
    (list.value as unknown[]).map((value, index): YamlSource => ({
      ...list,
      value,
      locate: (path, part) => list.locate([index, ...path], part),
    })),
  );
}

export const readKubernetesYaml = (file: string, subject: string): YamlSource[] =>
  parseKubernetesYaml(readUserFile(file, subject, sizeLimits.manifest), subject, file);

const merge = new Schema({ merge: true }).tags.find(({ tag }) => tag.endsWith(':merge')) as ScalarTag;

/** To kubectl, `<<` replaces the keys that stand before it. */
const overridingMerge: ScalarTag = {
  ...merge,
  resolve(...args) {
    const key = merge.resolve(...args) as Scalar;
    const addMissing = key.addToJSMap;
    key.addToJSMap = (context, map, value) => {
      const merged = new Map<string, unknown>();
      addMissing?.(context, merged, value);
      for (const [name, item] of merged) {
        if (map instanceof Map) map.set(name, item);
        else Object.defineProperty(map, name, { value: item, writable: true, enumerable: true, configurable: true });
      }
    };
    return key;
  },
};

const manifestTags: ScalarTag[] = [
  overridingMerge,
  { tag: '?', default: 'key', test: /^/, resolve: keyText },
  ...kubernetesScalars,
];

/** The objects of a text that is nothing but JSON objects, as `jq` prints them, each with the space before it. */
function jsonObjectsIn(text: string): string[] {
  if (!/^\s*\{/.test(text)) return [];
  const objects: string[] = [];
  let [start, depth, inString] = [0, 0, false];
  for (const { 0: mark, index } of text.matchAll(/\\.|["{}]/g)) {
    if (mark === '"') inString = !inString;
    else if (!inString && mark === '{') depth++;
    else if (!inString && mark === '}' && --depth === 0) objects.push(text.slice(start, (start = index + 1)));
  }
  return text.slice(start).trim() === '' && objects.every(isJson) ? objects : [];
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
