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
export function fitsSelector(text: string, labels: Labels = {}): boolean {
  return (text.match(/(?:\([^)]*\)|[^,])+/g) ?? []).every((term) => {
    const [, not, key = '', operator, values = ''] =
      /^\s*(!?)\s*([^\s=!<>]*)\s*(==?|!=|[<>]|in\b|notin\b)?(.*)/s.exec(term) ?? [];
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (!operator) return (value === undefined) === Boolean(not);
    if (operator === '<') return Number(value) < Number(values);
    if (operator === '>') return Number(value) > Number(values);
    const listed = values.replaceAll(/[\s()]/g, '').split(',');
    return (value !== undefined && listed.includes(value)) !== (operator === '!=' || operator === 'notin');
  });
}

export function requirementsOf(selector: LabelSelector = {}): Json<V1LabelSelectorRequirement>[] {
  const equalities = Object.entries(selector.matchLabels ?? {});
  return [
    ...equalities.map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...(selector.matchExpressions ?? []),
  ];
}
