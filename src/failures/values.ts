import { changesBetween, type Fields } from '../base/fields.ts';
import { leavesOf } from '../base/json-fields.ts';
import { listed, oneLine } from '../base/text.ts';
import type { KubeObject } from '../kube/objects.ts';

// The fields of objects, in words.

export const describeValue = (value: unknown): string =>
  value === undefined ? 'not set' : oneLine(JSON.stringify(value), 120);

export const isStatus = (path: string): boolean => path.startsWith('status.');

// Of a Secret, only a stand-in for each value is recorded.
const isSecretValue = ({ kind }: KubeObject, path: string): boolean => kind === 'Secret' && path.startsWith('data.');

/** Such as `spec.replicas to 3 and 2 more`. */
export function describeChange(before: KubeObject, after: KubeObject): string {
  const changes = changesBetween(Object.fromEntries(leavesOf(before)), Object.fromEntries(leavesOf(after)));
  const told = Object.entries(changes).map(([path, value]) =>
    value === null
      ? `${path} removed`
      : isSecretValue(after, path)
        ? `a new ${path}`
        : `${path} to ${describeValue(value)}`,
  );
  return listed(told) || 'only its times';
}

export const isNamedIn = (text: string, word: string): boolean =>
  word !== '' && new RegExp(String.raw`(?<![\w-])${RegExp.escape(word)}(?![\w-])`, 'i').test(text);

// kuttl's has a dot in front and a colon behind. A jsonpath in a quoted command has only the dot.
const pathStart = String.raw`(?:(?<![\w./-])|(?<=(?:^|\s)\.)(?=\S{1,300}: ))(?:spec|status|metadata|data)`;

/** Such as `spec.ports[0].port`, as chainsaw, kuttl and cmp name a field that differs. */
export const pathsIn = (message: string): string[] => [
  ...new Set(message.match(new RegExp(String.raw`${pathStart}(?:\.[\w/-]+|\[\d+\])+`, 'g'))),
];

/** That its pods are not ready does not make a field of its spec wrong. Chainsaw also has expressions, as in `metadata.(length(labels))`. */
export function mayBeAboutStatus(message: string): boolean {
  const parts = message.match(new RegExp(String.raw`${pathStart}(?=\.[\w(]|\[\d)`, 'g'));
  return parts?.includes('status') ?? true;
}

/** As Gomega, testify, chainsaw and kuttl put it. */
export const expectedError = (message: string): boolean =>
  /\bexpected (an |a )?(error|failure)|error is expected|\$error != null|(should|expected to) (have )?(fail|be(en)? (rejected|denied))/i.test(
    message,
  );

/** Whether the value may be the one that the message wants. Only chainsaw's and kuttl's words for that are known. */
export function mayBeExpected(message: string, value: unknown): boolean {
  const wanted = [...message.matchAll(/Expected value: (.*)|expected: (.*) != actual/g)].map(([, a, b]) => a ?? b);
  const isPlain = ['string', 'number', 'boolean'].includes(typeof value);
  return wanted.length === 0 || !isPlain || isNamedIn(wanted.join(' '), String(value));
}

/** A key may hold dots itself, as a label's does. kuttl leaves out the index of a list's item. */
export function valueAt(value: unknown, path: string): unknown {
  if (path === '' || typeof value !== 'object' || value === null) return path === '' ? value : undefined;
  const rest = path.replace(/^\./, '').replace(/^\[(\d+)\]/, '$1');
  if (Array.isArray(value) && !/^\d/.test(rest)) {
    const values = value.map((item) => valueAt(item, path)).filter((each) => each !== undefined);
    return values.length > 1 ? values : values[0];
  }
  const key = Object.keys(value).findLast((each) => rest.startsWith(each) && /^($|[.[])/.test(rest.slice(each.length)));
  return key === undefined ? undefined : valueAt((value as Fields)[key], rest.slice(key.length));
}

/** The fields that a failed assertion names, or whose values it quotes. A dump of the whole object names none. */
export function fieldsNamedIn(message: string, object: KubeObject): { path: string; value: unknown }[] {
  const byPath = pathsIn(message).map((path) => ({ path, value: valueAt(object, path) }));
  const isQuoted = (value: unknown) =>
    typeof value === 'string' &&
    value.length > 2 &&
    !/^(true|false)$/i.test(value) &&
    ![object.metadata.name, object.metadata.namespace].includes(value) &&
    isNamedIn(message, value);
  const byValue = [...leavesOf(object)].flatMap(([path, value]) => (isQuoted(value) ? { path, value } : []));
  return (byPath.length > 0 ? byPath : byValue.length > 4 ? [] : byValue).filter(
    ({ path }) => !isSecretValue(object, path),
  );
}
