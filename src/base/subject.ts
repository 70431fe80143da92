// A subject names an object for people: `[namespace/]kind/name`, with the kind in lower case.

export const subjectOf = (namespace: string | undefined, kind: string, name: string): string =>
  [namespace, kind.toLowerCase(), name].filter(Boolean).join('/');

export function partsOf(subject: string): { namespace?: string; kind: string; name: string } {
  const [name = '', kind = '', namespace] = subject.split('/').reverse();
  return { namespace, kind, name };
}

/** A namespace is in itself. No namespace means anywhere. */
export function isIn(namespaces: string[], subject: string): boolean {
  const { namespace, kind, name } = partsOf(subject);
  return namespaces.length === 0 || namespaces.includes(namespace ?? (kind === 'namespace' ? name : ''));
}

/** `kind/name`, for a message about something in the same namespace. */
export const shortSubject = (subject: string): string => subject.split('/').slice(-2).join('/');

/** `a`, `a-b` and `a-b-c` of `a-b-c`: what an object makes for itself mostly has its name, or that and more. */
export const beginningsOf = (name: string): string[] =>
  name.split('-').map((_, index, parts) => parts.slice(0, index + 1).join('-'));

// What generateName appends: five characters with no vowel, and no 0, 1 or 3.
const randomSuffix = /-[bcdfghjklmnpqrstvwxz24-9]{5}\b(?![-.]\w)/g;

/** Without what differs from one generated name to the next: a random suffix, a hash, a time or a count. */
export const stemOf = (text: string): string =>
  text.replaceAll(randomSuffix, '-').replaceAll(/\b[\da-f]{8,}\b|\d{3,}/g, '#');
