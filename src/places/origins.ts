import { posix } from 'node:path';
import { partsOf } from '../base/subject.ts';
import { objectsCalled, releaseOf } from '../history/lineage.ts';
import type { Recording } from '../recording/recording.ts';
import {
  chartAround,
  chartFolders,
  partsOfTemplate,
  templateOf,
  templatesOf,
  valuesUsedBy,
  withHelpers,
  type Rendered,
} from './charts.ts';
import { inManifests, inTemplate, type Declaration } from './declarations.ts';
import { entryAt, mayRenderAs, type Entry } from './outline.ts';
import type { Sources } from './sources.ts';

/** The files that an object was made from. */
export interface Origin {
  subject: string;
  declarations: Declaration[];
  rendered: Rendered[];
  /** Of a ConfigMap: the keys of its data, which may be the names of files that it was made of. */
  dataKeys: string[];
  /** Its chart and those that this is a dependency of, the outermost first. Without Helm there are none. */
  charts: { name: string; folders: string[] }[];
}

/** `release` counts for an object that has never existed. */
export async function originOf(
  sources: Sources,
  recording: Recording,
  subject: string,
  known: { release?: string; appliedFrom?: string },
): Promise<Origin> {
  const object = objectsCalled(recording, subject).at(-1);
  const own = object && releaseOf(recording, object);
  const release = own ? `${own.namespace}/${own.name}` : known.release;
  const template = templateOf(recording, release, subject);
  const names = template
    ? partsOfTemplate(template).charts
    : templatesOf(recording, object ? undefined : release)
        .slice(0, 1)
        .flatMap(({ file }) => partsOfTemplate(file).charts.slice(0, 1));
  const declarations = template
    ? await inTemplate(sources, template, subject)
    : own
      ? []
      : await inManifests(sources, subject, known.appliedFrom);
  const rendered = await Promise.all(declarations.map(({ file, document }) => withHelpers(sources, file, document)));
  const charts = await Promise.all(names.map(async (name) => ({ name, folders: await chartFolders(sources, name) })));
  const { data = {} } = (object?.last.state ?? {}) as { data?: object };
  return { subject, declarations, rendered: rendered.flat(), dataKeys: Object.keys(data), charts };
}

/** A place in the object that a line of a file gets to. */
export interface Destination {
  path: string[];
  items: Entry[][];
  /** No template or manifest shows that it does, since the chart is not in the repository or Kustomize is between. */
  isGuess?: boolean;
}

/** An entry that was added to a file, or removed from it, and the document around it in that version. */
export interface Written {
  file: string;
  entry: Entry;
  document: Entry[];
  isRemoved: boolean;
}

/** None, if the line has no part in the object. */
export function destinationsOf(sources: Sources, origin: Origin, written: Written): Destination[] {
  const { file, entry, document } = written;
  const kind = entryAt(document, 'kind')?.value.toLowerCase();
  const chart = chartAround(sources, file);
  const isTemplate = chart !== undefined && file.startsWith(posix.join(chart, 'templates/'));
  if (entry.helper) {
    const includes = origin.rendered.filter(
      (each) => each.file === file && each.entry.helper === entry.helper && each.entry.text.includes('define'),
    );
    return includes.map(({ path, items, entry: { path: own } }) => ({
      path: [...path.slice(0, path.length - own.length), ...entry.path],
      items: [...items, ...entry.items],
    }));
  }
  if (isDeclaredBy(origin, written, chart)) return [entry];
  if (isTemplate) return [];
  if (origin.dataKeys.includes(posix.basename(file))) return [{ path: ['data'], items: [], isGuess: true }];
  if (kind === 'helmrelease' && entry.path.slice(0, 2).join('.') === 'spec.values')
    return ofValue(origin, entry.path.slice(2), undefined);
  if (/(^|\/)kustomization\.ya?ml$/.test(file))
    return origin.charts.length === 0 && origin.declarations.length > 0 ? [{ ...entry, isGuess: true }] : [];
  // A chart's values may have a `kind` too.
  const isManifest = kind !== undefined && entryAt(document, 'apiVersion') && entryAt(document, 'metadata.name');
  return isManifest || !/\.ya?ml$/.test(file) ? [] : ofValue(origin, entry.path, chart);
}

function isDeclaredBy(origin: Origin, { file, document, isRemoved }: Written, chart: string | undefined): boolean {
  const identity = (entries: Entry[]) => ['kind', 'metadata.name'].map((path) => entryAt(entries, path)?.value);
  const [kind, name] = identity(document);
  if (origin.declarations.some((each) => each.file === file && identity(each.document).join() === [kind, name].join()))
    return true;
  // It may have had the object's name until this change.
  const wanted = partsOf(origin.subject);
  const isNear =
    chart === undefined ? origin.charts.length === 0 : origin.charts.some(({ folders }) => folders.includes(chart));
  const wasNamesake = kind?.toLowerCase() === wanted.kind && mayRenderAs(name ?? '', wanted.name);
  return isRemoved && origin.declarations.length === 0 && isNear && wasNamesake;
}

/** `folder` is that of the chart which the values file is in. One outside any chart is for the outermost. */
function ofValue(
  { charts, declarations, rendered }: Origin,
  written: string[],
  folder: string | undefined,
): Destination[] {
  const level = folder === undefined ? 0 : charts.findIndex(({ folders }) => folders.includes(folder));
  if (level < 0 || charts.length === 0) return [];
  const prefix = written[0] === 'global' ? [] : charts.slice(level + 1).map(({ name }) => name);
  if (!startsWith(written, prefix)) return [];
  const path = written.slice(prefix.length);
  if (declarations.length === 0) return [{ path, items: [], isGuess: true }];
  return rendered.flatMap((each) =>
    valuesUsedBy(each.entry)
      .filter((used) => startsWith(path, used))
      .map((used) => ({ path: [...each.path, ...path.slice(used.length)], items: each.items })),
  );
}

const startsWith = (path: string[], start: string[]): boolean => start.every((key, index) => path[index] === key);
