import { resolve } from 'node:path';
import type { z } from 'zod';
import { isSecret } from '../kube/object-ref.ts';
import { kubectl } from '../kube/target.ts';
import type { manifests } from './file/fields.ts';
import { parseKubernetesYaml, readKubernetesYaml } from './file/kubernetes-yaml.ts';
import { besideFile, itemsOf, manifestsAt, manifestSchema, type Manifest } from './file/manifest-files.ts';
import { parseShape } from './file/shape.ts';
import { fill } from './language/template.ts';
import { Failure, type Step } from './step.ts';

/** The objects that a step names by path or gives inline, in order, with their values filled in. */
export async function readManifests(step: Step, given: z.infer<typeof manifests>): Promise<Manifest[]> {
  const read = await Promise.all(
    [given].flat().map(async (each) => (typeof each === 'string' ? readPath(step, each) : [each])),
  );
  const objects = read.flat();
  for (const object of objects) if (isSecret(object)) step.mask.hideSecretData(object);
  return objects;
}

/** The one document of a file that validation has seen, such as a patch. */
export function readDocument<T>(step: Step, path: string, schema: z.ZodType<T>): T {
  const [source] = readKubernetesYaml(besideFile(step.folder, path), path);
  return parseShape(schema, fill(source?.value, step.scope));
}

async function readPath(step: Step, path: string): Promise<Manifest[]> {
  const found = manifestsAt(besideFile(step.folder, path));
  const sources =
    'files' in found
      ? found.files.flatMap((file) => readKubernetesYaml(file, path))
      : parseKubernetesYaml(await kustomize(step, found.kustomization), path);
  const documents = sources.flatMap(({ value }) => itemsOf(value) ?? [value]);
  if (documents.length === 0) throw new Failure(`${path} holds no manifests`);
  return documents.map((document) => parseShape(manifestSchema, fill(document, step.scope)));
}

const kustomize = ({ world, target, within }: Step, folder: string): Promise<string> =>
  kubectl(world, target, ['kustomize', resolve(folder)], { within: Math.max(within, 15_000) });
