import { posix } from 'node:path';
import { helmReleasesOf } from '../history/releases.ts';
import { partsOf } from '../base/subject.ts';
import { entriesOf, type Recording } from '../recording/recording.ts';
import { templates } from '../recording/sources/helm-releases.ts';
import { entryAt, type Entry } from './outline.ts';
import type { Sources } from './sources.ts';

const deepestInclude = 5;
const mostEntries = 20_000;

/** As Helm names them, such as `shop/charts/db/templates/claim.yaml`. `release` is `namespace/name`. */
export function templatesOf(recording: Recording, release: string | undefined) {
  const records = helmReleasesOf(recording).flatMap((each) =>
    `${each.namespace}/${each.name}` === release ? each.records : [],
  );
  return entriesOf(recording, templates).flatMap((entry) =>
    entry.type === 'added' && records.some(({ uid }) => uid === entry.key) ? entry.data.objects : [],
  );
}

export function templateOf(recording: Recording, release: string | undefined, subject: string): string | undefined {
  const { kind, name } = partsOf(subject);
  return templatesOf(recording, release).findLast((each) => each.kind.toLowerCase() === kind && each.name === name)
    ?.file;
}

/** The names of the chart and of those that it is a dependency of, the outermost first, and the path within it. */
export function partsOfTemplate(template: string): { charts: string[]; inside: string } {
  const [, charts = '', inside = ''] = /^(.*?)\/(templates\/.*)$/.exec(template) ?? [];
  return { charts: charts.split('/charts/'), inside };
}

/** A chart's folder need not have its name. */
export async function chartFolders(sources: Sources, name: string): Promise<string[]> {
  const folders: string[] = [];
  for (const file of await sources.filesWith([name], [':(glob)**/Chart.yaml']))
    if (entryAt(await sources.outline(file), 'name')?.value === name) folders.push(posix.dirname(file));
  return folders;
}

export function chartAround({ files }: Sources, file: string): string | undefined {
  for (let inner = file; inner !== '.';) {
    inner = posix.dirname(inner);
    if (files.has(posix.join(inner, 'Chart.yaml'))) return inner;
  }
  return undefined;
}

/** An entry of a template, and the path in the object at which it is rendered. */
export interface Rendered {
  file: string;
  entry: Entry;
  path: string[];
  items: Entry[][];
}

/** A document with all the named templates that it includes. */
export async function withHelpers(sources: Sources, file: string, document: Entry[]): Promise<Rendered[]> {
  const chart = chartAround(sources, file);
  const folder = posix.join(chart ?? '', 'templates/');
  const files = [...sources.files].filter((each) => each.startsWith(folder) && posix.basename(each).startsWith('_'));
  const helpers: { file: string; entry: Entry }[] = [];
  for (const file of chart ? files : [])
    for (const entry of await sources.outline(file)) if (entry.helper) helpers.push({ file, entry });
  const byName = Map.groupBy(helpers, ({ entry }) => entry.helper);

  let latest = document.map((entry): Rendered => ({ file, entry, path: entry.path, items: entry.items }));
  let all = latest;
  for (let depth = 0; depth < deepestInclude && all.length < mostEntries; depth++) {
    latest = latest.flatMap(({ entry: { value }, path, items }) =>
      [...value.matchAll(/\b(?:include|template) "([^"]+)"/g)]
        .flatMap(([, name]) => byName.get(name) ?? [])
        .map((each) => ({ ...each, path: [...path, ...each.entry.path], items: [...items, ...each.entry.items] })),
    );
    all = all.concat(latest);
  }
  return all;
}

/** The paths of the values that an entry prints. A condition prints none. */
export function valuesUsedBy({ value }: Entry): string[][] {
  const printed = value.replaceAll(/\{\{-? *(?:else )?if .*?\}\}/g, '').replaceAll(')', '');
  return [...printed.matchAll(/\.Values\.([\w.]*\w)|\.Chart\.AppVersion/g)].map(([, path = 'appVersion']) =>
    path.split('.'),
  );
}
