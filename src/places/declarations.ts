import { posix } from 'node:path';
import type { Cause } from '../base/cause.ts';
import { only } from '../base/choice.ts';
import { partsOf } from '../base/subject.ts';
import { chartAround, chartFolders, partsOfTemplate } from './charts.ts';
import { documentsOf, entryAt, literalOf, mayRenderAs, type Entry } from './outline.ts';
import type { Sources } from './sources.ts';

// Where an object is declared. A place is given only where no other could be meant.

export interface Declaration {
  file: string;
  document: Entry[];
}

const mostCandidates = 50;

/** Those with the highest score, if that is above 0. */
export function best<T>(items: T[], scoreOf: (item: T) => number): T[] {
  const scores = items.map(scoreOf);
  const highest = scores.reduce((a, b) => Math.max(a, b), 0);
  return items.filter((_, index) => highest > 0 && scores[index] === highest);
}

/** In the template that Helm names, in each chart of that name. */
export async function inTemplate(sources: Sources, template: string, subject: string): Promise<Declaration[]> {
  const { charts, inside } = partsOfTemplate(template);
  const files = (await chartFolders(sources, charts.at(-1) ?? '')).map((folder) => posix.join(folder, inside));
  const { kind, name } = partsOf(subject);
  const found: Declaration[] = [];
  for (const file of files.filter((each) => sources.files.has(each))) {
    const documents = best(documentsOf(await sources.outline(file)), (document) => {
      const kinds = document.filter(({ key, path }) => key === 'kind' && path.length === 1);
      // The whole of it may come from a named template.
      if (!kinds.some(({ value }) => mayRenderAs(value.toLowerCase(), kind))) return kinds.length > 0 ? 0 : 1;
      const written = entryAt(document, 'metadata.name')?.value ?? '';
      return mayRenderAs(written, name) ? 3 + literalOf(written).length : 2;
    });
    found.push(...documents.map((document) => ({ file, document })));
  }
  return found;
}

/** In the manifests of the whole repository, or in the one that is known to have been applied. */
export async function inManifests(sources: Sources, subject: string, applied?: string): Promise<Declaration[]> {
  const { kind, name } = partsOf(subject);
  const words = name.split('-').slice(0, 10);
  // Kustomize may have added a prefix, a suffix or a hash.
  const names = words.flatMap((_, start) => words.slice(start).map((_, more) => words.slice(start, start + more + 1)));
  const lines = [`kind: *["']?${kind}`, `name: *["']?(${names.map((each) => each.join('-')).join('|')})([^-a-z0-9]|$)`];
  const files = applied ? [applied] : await sources.filesWith(lines, ['*.yaml', '*.yml']);
  const all: Declaration[] = [];
  for (const file of files.length > mostCandidates ? [] : files)
    for (const document of documentsOf(await sources.outline(file))) all.push({ file, document });
  return best(all, ({ file, document }) => {
    if (declares(document, subject)) return Infinity;
    const written = entryAt(document, 'metadata.name')?.value ?? '';
    const mayBeRenamed = isKustomized(sources, file) && !chartAround(sources, file) && hasKind(document, kind);
    return mayBeRenamed && `-${name}-`.includes(`-${written}-`) ? written.length : 0;
  });
}

const hasKind = (document: Entry[], kind: string): boolean => entryAt(document, 'kind')?.value.toLowerCase() === kind;

const isKustomized = ({ files }: Sources, file: string): boolean =>
  ['yaml', 'yml'].some((ending) => files.has(posix.join(posix.dirname(file), `kustomization.${ending}`)));

/** One that names no namespace may have been applied to any. */
export function declares(document: Entry[], subject: string): boolean {
  const { namespace, kind, name } = partsOf(subject);
  const isThere = !namespace || (entryAt(document, 'metadata.namespace')?.value ?? namespace) === namespace;
  return hasKind(document, kind) && entryAt(document, 'metadata.name')?.value === name && isThere;
}

/** The field's line if the document has it once, else that of the object's name. */
export function lineOf(document: Entry[], field: Cause['field']): number | undefined {
  const entries = document.filter(({ isControl }) => !isControl);
  // Of several containers, the one that is blamed may get the field from a `toYaml`.
  const isPlain = entries.filter(({ key }) => key === 'image').length <= 1;
  const fitting = entries.filter(({ key, value }) => {
    if (!field || (field.key ?? key) !== key) return false;
    if (field.value === undefined || value === field.value) return true;
    return mayRenderAs(value, field.value) && ((isPlain && field.key !== undefined) || literalOf(value).length > 2);
  });
  const lines = [...new Set(fitting.map(({ line }) => line))];
  return only(lines) ?? (entryAt(entries, 'metadata.name') ?? entryAt(entries, 'kind'))?.line;
}
