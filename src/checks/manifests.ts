import { resolve } from 'node:path';
import type { z } from 'zod';
import type { Location } from '../base/finding.ts';
import type { YamlSource } from '../base/yaml-source.ts';
import { isSecret } from '../kube/object-ref.ts';
import { kubectl } from '../kube/target.ts';
import { shownUrl } from '../tools/download.ts';
import { downloadManifests } from './downloads.ts';
import type { manifests } from './file/fields.ts';
import { parseKubernetesYaml, readKubernetesYaml } from './file/kubernetes-yaml.ts';
import { besideFile, itemsOf, manifestsAt, manifestSchema, type Manifest } from './file/manifest-files.ts';
import { parseShape } from './file/shape.ts';
import { withImages } from './images.ts';
import { fill } from './language/template.ts';
import { Failure, type Step } from './step.ts';

/** The objects that a step names by path or gives inline, in order, with their values filled in. */
export const readManifests = async (step: Step, given: z.infer<typeof manifests>): Promise<Manifest[]> =>
  (await readDeclared(step, given)).map(({ object }) => object);

export interface Declared {
  object: Manifest;
  /** Absent for what a kustomization renders, and for a download. An inline object has its step's line. */
  place?: Location;
}

/** The same, each with its place. */
export async function readDeclared(step: Step, given: z.infer<typeof manifests>): Promise<Declared[]> {
  const read = await Promise.all([given].flat().map((each) => readOne(step, each)));
  const declared = read.flat();
  for (const { object } of declared) if (isSecret(object)) step.mask.hideSecretData(object);
  return declared;
}

/** The one document of a file that validation has seen, such as a patch. */
export function readDocument<T>(step: Step, path: string, schema: z.ZodType<T>): T {
  const [source] = readKubernetesYaml(besideFile(step.folder, path), path);
  return parseShape(schema, fill(source?.value, step.scope));
}

async function readOne(step: Step, given: Exclude<z.infer<typeof manifests>, unknown[]>): Promise<Declared[]> {
  if (typeof given === 'string') return readPath(step, given);
  if ('apiVersion' in given) return [{ object: given, place: step.location }];
  if ('kustomize' in given) {
    const objects = (await readPath(step, given.kustomize)).map(({ object }) => object);
    return withImages(objects, given.images ?? {}).map((object) => ({ object }));
  }
  // Somebody else wrote it, so a `${{ }}` in it is text, and cannot read the environment.
  const name = shownUrl(given.url);
  const documents = documentsIn(readKubernetesYaml(await downloadManifests(step, given), name));
  if (documents.length === 0) throw new Failure(`${name} holds no manifests`);
  return documents.map((document) => ({ object: parseShape(manifestSchema, document) }));
}

const documentsIn = (sources: YamlSource[]): unknown[] => sources.flatMap(({ value }) => itemsOf(value) ?? [value]);

async function readPath(step: Step, path: string): Promise<Declared[]> {
  const found = manifestsAt(besideFile(step.folder, path));
  const objectsIn = (sources: YamlSource[], place?: Location) =>
    documentsIn(sources).map((document) => ({ object: parseShape(manifestSchema, fill(document, step.scope)), place }));
  const declared =
    'files' in found
      ? found.files.flatMap((file) => objectsIn(readKubernetesYaml(file, path), { file }))
      : objectsIn(parseKubernetesYaml(await kustomize(step, found.kustomization), path));
  if (declared.length === 0) throw new Failure(`${path} holds no manifests`);
  return declared;
}

const kustomize = ({ world, target, within }: Step, folder: string): Promise<string> =>
  kubectl(world, target, ['kustomize', resolve(folder)], { within: Math.max(within, 15_000) });
