import { requirementsOf, type LabelSelector } from '../../kube/label-selector.ts';
import type { Raw } from '../../kube/objects.ts';

/** An old or damaged recording may lack any field. */
export type Loose<T> = T extends (infer Item)[]
  ? Loose<Item>[]
  : T extends object
    ? { [Key in keyof T]?: Loose<T[Key]> }
    : T;

export type Cell = string | number | boolean | null | undefined;

/**
 * The columns after the name, each by its heading. One that begins with `+` is shown only by `-o wide`. `now` is the
 * replayed moment. An undefined cell is empty.
 */
export type Columns<Version = never> = Record<string, (object: Version, now: number) => Cell>;

/** Types the columns of one of the client library's models. */
export const columnsOf = <Model>(columns: Columns<Loose<Raw<Model>>>): Columns => columns;

export const none = '<none>';
export const unset = '<unset>';

const [minute, hour, day, year] = [60, 3600, 86_400, 365 * 86_400];
const units = { s: 1, m: minute, h: hour, d: day, y: year };

/** Below so many seconds, a duration is given in these units. */
const precisions: [number, keyof typeof units, (keyof typeof units)?][] = [
  [2 * minute, 's'],
  [10 * minute, 'm', 's'],
  [3 * hour, 'm'],
  [8 * hour, 'h', 'm'],
  [2 * day, 'h'],
  [8 * day, 'd', 'h'],
  [2 * year, 'd'],
  [8 * year, 'y', 'd'],
];

/** As Kubernetes words a duration, such as `5m3s`. */
export function age(time: string | undefined, now: number): string {
  const seconds = Math.max(0, Math.floor((now - Date.parse(time ?? '')) / 1000));
  if (Number.isNaN(seconds)) return '<unknown>';
  const [, large = 'y', small] = precisions.find(([limit]) => seconds < limit) ?? [];
  const rest = small ? Math.floor((seconds % units[large]) / units[small]) : 0;
  return `${Math.floor(seconds / units[large])}${large}${rest > 0 ? `${rest}${small}` : ''}`;
}

interface Created {
  metadata?: { creationTimestamp?: string };
}

export const Age = ({ metadata }: Created, now: number): string => age(metadata?.creationTimestamp, now);

export const createdAt = { 'Created At': ({ metadata }: Created) => metadata?.creationTimestamp };

export const count = (items: object = []): number => Object.keys(items).length;

export const listed = (items: Cell[] = [], otherwise = ''): string => items.join(',') || otherwise;

export const firstThree = (items: Cell[], otherwise: string): string =>
  listed(items.slice(0, 3), otherwise) + (items.length > 3 ? ` + ${items.length - 3} more...` : '');

export const labelsText = (labels: Loose<Record<string, string>> = {}): string =>
  listed(
    Object.keys(labels)
      .sort()
      .map((key) => `${key}=${labels[key]}`),
    none,
  );

export function selectorCell(selector: Loose<LabelSelector> = {}): string {
  const { matchLabels = {} } = selector;
  const terms = requirementsOf(selector as LabelSelector).map(({ key, operator, values = [] }, index) => {
    if (index < count(matchLabels)) return { key, text: `${key}=${values.join()}` };
    if (operator.endsWith('In')) return { key, text: `${key} ${operator.toLowerCase()} (${values.toSorted().join()})` };
    return { key, text: operator === 'Exists' ? key : `!${key}` };
  });
  return listed(
    terms.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ text }) => text),
    none,
  );
}

interface WithConditions {
  status?: { conditions?: { type?: string; status?: string }[] };
}

export const isTrue = ({ status }: WithConditions, type?: string): boolean =>
  status?.conditions?.some((each) => each.type === type && each.status === 'True') ?? false;
