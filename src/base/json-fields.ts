// The report's page reads objects too, so nothing here needs Node.

/** A JSON object. */
export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The next version. It shares all that has not changed with the one before. */
export function withChanges(before: unknown, changes: unknown): unknown {
  if (!isFields(before) || !isFields(changes)) return changes;
  const changed = Object.entries(changes).map(([key, change]) => [key, withChanges(ownField(before, key), change)]);
  const after = { ...before, ...Object.fromEntries(changed) } as Fields;
  return Object.values(changes).includes(null)
    ? Object.fromEntries(Object.entries(after).filter(([, value]) => value !== null))
    : after;
}

export const ownField = (fields: Fields, key: string): unknown =>
  Object.hasOwn(fields, key) ? fields[key] : undefined;

const bookkeeping =
  /^(apiVersion|kind|metadata\.(name|namespace|uid|resourceVersion|generation|creationTimestamp|generateName))$|Time(stamp)?$|\.uid$/;

/** By path, such as `spec.ports[0].port`. An item with a name or a type goes by that, as in `status.conditions[Ready].status`. */
export function leavesOf(object: unknown): Map<string, unknown> {
  const leaves = new Map<string, unknown>();
  function walk(value: unknown, path: string): void {
    if (Array.isArray(value)) {
      const keyOf = (item: unknown, index: number) =>
        (isFields(item) ? ((item.name ?? item.type) as string | undefined) : undefined) ?? index;
      const keys = value.map((item, index) => String(keyOf(item, index)));
      for (const [index, item] of value.entries()) {
        const isBareName = isFields(item) && Object.keys(item).join() === 'name';
        if (isBareName) leaves.set(`${path}[${index}].name`, item.name);
        else walk(item, `${path}[${new Set(keys).size === keys.length ? keys[index] : index}]`);
      }
    } else if (isFields(value))
      for (const [key, inner] of Object.entries(value)) walk(inner, path ? `${path}.${key}` : key);
    else if (!bookkeeping.test(path) && !/\]\.(name|type)$/.test(path)) leaves.set(path, value);
  }
  walk(object, '');
  return leaves;
}
