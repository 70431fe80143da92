import type { V1LabelSelector, V1LabelSelectorRequirement } from '@kubernetes/client-node';
import type { Json } from './objects.ts';

export type LabelSelector = Json<V1LabelSelector>;
export type Labels = Record<string, string>;

/** The selector as the `labelSelector` parameter of a request. */
export function selectorText(selector?: LabelSelector): string {
  return requirementsOf(selector)
    .map(({ key, operator, values = [] }) => {
      if (operator === 'Exists') return key;
      if (operator === 'DoesNotExist') return `!${key}`;
      return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
    })
    .join(',');
}

/** No selector, like an empty one, matches everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels = {}): boolean {
  return requirementsOf(selector).every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (operator === 'Exists') return value !== undefined;
    if (operator === 'DoesNotExist') return value === undefined;
    return (value !== undefined && values.includes(value)) === (operator === 'In');
  });
}

/** The same for the `labelSelector` parameter of a request. */
export function fitsSelector(text: string, labels?: Labels): boolean {
  const matchExpressions = (text.match(/(?:\([^)]*\)|[^,])+/g) ?? []).map((term) => {
    const [, not, key = '', operator, values = ''] =
      /^\s*(!?)\s*([^\s=!]*)\s*(==?|!=|in\b|notin\b)?(.*)/s.exec(term) ?? [];
    if (!operator) return { key, operator: not ? 'DoesNotExist' : 'Exists' };
    const listed = values.replaceAll(/[\s()]/g, '').split(',');
    return { key, operator: operator === '!=' || operator === 'notin' ? 'NotIn' : 'In', values: listed };
  });
  return selects({ matchExpressions }, labels);
}

export function requirementsOf(selector: LabelSelector = {}): Json<V1LabelSelectorRequirement>[] {
  const equalities = Object.entries(selector.matchLabels ?? {});
  return [
    ...equalities.map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...(selector.matchExpressions ?? []),
  ];
}
