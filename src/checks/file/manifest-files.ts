import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import * as z from 'zod';
import { fieldOf } from '../language/values.ts';

const kustomizationNames = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export const manifestSchema = z.looseObject({
  apiVersion: z.string().min(1),
  kind: z.string().min(1),
  metadata: z.looseObject({ name: z.string().min(1), namespace: z.string().nullish() }),
});

export type Manifest = z.infer<typeof manifestSchema>;

/** Stays relative if the checks file's own path is, so that findings name files as the user does. */
export const besideFile = (folder: string, path: string): string => (isAbsolute(path) ? path : join(folder, path));

/** What a path to manifests means. A missing path counts as a file, and reading it says so. */
export function manifestsAt(path: string): { files: string[] } | { kustomization: string } {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) {
    return stats && kustomizationNames.includes(basename(path)) ? { kustomization: dirname(path) } : { files: [path] };
  }
  const names = readdirSync(path).sort();
  if (names.some((name) => kustomizationNames.includes(name))) return { kustomization: path };
  return { files: names.filter((name) => /\.(?:ya?ml|json)$/.test(name)).map((name) => join(path, name)) };
}

/** The items of a `List`, as `kubectl get` prints it. */
export function itemsOf(document: unknown): unknown[] | undefined {
  const [kind, items] = [fieldOf(document, 'kind'), fieldOf(document, 'items')];
  return typeof kind === 'string' && kind.endsWith('List') && Array.isArray(items) ? items : undefined;
}
