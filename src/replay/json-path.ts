import { isFields } from '../base/fields.ts';

// The part of Kubernetes' JSONPath that CRDs use. JavaScript's libraries read another dialect, and evaluate its filters.

const step = /\.((?:\\.|[^.[\\])+)|\[['"]([^'"]*)['"]\]|\[(-?\d+|\*)\]|\[\?\(\s*@(.*?)\)\]/gy;

/** All that the path leads to. Nothing, if it is not understood. */
export function valuesAt(root: unknown, path: string): unknown[] {
  const steps = [...path.slice(0, 1000).matchAll(step)];
  if (steps.map(([text]) => text).join('') !== path) return [];
  let values = [root];
  for (const [, dotted, quoted, index, filter] of steps) {
    values = values.flatMap((value): unknown[] => {
      const items: unknown[] = Array.isArray(value) ? value : [];
      if (filter !== undefined) return items.filter((item) => passes(item, filter));
      if (index !== undefined) return index === '*' ? items : [items.at(Number(index))];
      if (!isFields(value)) return [];
      const key = quoted ?? dotted?.replaceAll(/\\(.)/g, '$1') ?? '';
      return dotted === '*' ? Object.values(value) : Object.hasOwn(value, key) ? [value[key]] : [];
    });
  }
  return values.filter((value) => value !== undefined && value !== null);
}

function passes(item: unknown, filter: string): boolean {
  const [path = '', operator, wanted = ''] = filter.split(/(==|!=)/).map((part) => part.trim());
  const [value] = valuesAt(item, path);
  if (value === undefined) return false;
  return !operator || (textOf(value) === wanted.replace(/^(['"])(.*)\1$/, '$2')) === (operator === '==');
}

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
