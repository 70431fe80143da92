import { changesBetween, isFields, type Fields } from '../base/fields.ts';
import { keptFluxMessage, quotesValues } from '../kube/flux-phrases.ts';
import type { KubeObject } from '../kube/objects.ts';

interface Manager {
  manager?: string;
  time?: string;
  fieldsV1?: Fields;
}

/** Turns the versions of objects into what has changed. It holds the last of each, as text, which is smaller. */
export class Versions {
  readonly #last = new Map<string, string>();
  readonly #mayQuote: boolean;

  constructor(mayQuote: boolean) {
    this.#mayQuote = mayQuote;
  }

  /** The whole object, or a merge patch of its last version. Undefined if nothing that is kept has changed. */
  next(uid: string, object: KubeObject): { data: Fields; isWhole: boolean; writer?: string } | undefined {
    const text = JSON.stringify(object, this.#trimmer(object));
    const [before, after] = [this.#last.get(uid), JSON.parse(text) as Fields];
    this.#last.set(uid, text);
    const data = before === undefined ? after : changesBetween(JSON.parse(before) as Fields, after);
    const { metadata = {}, ...rest } = data as { metadata?: Fields };
    if (Object.keys(rest).length === 0 && Object.keys(metadata).every((key) => key === 'resourceVersion'))
      return undefined;
    return { data, isWhole: before === undefined, writer: writerOf(object, data) };
  }

  forget(uid: string): void {
    this.#last.delete(uid);
  }

  /** Leaves out what only repeats the object or documents a schema, and what may not be quoted. */
  #trimmer(object: KubeObject & { involvedObject?: { apiVersion?: string } }) {
    const isFlux = quotesValues(object.involvedObject?.apiVersion ?? object.apiVersion);
    const isDefinition = object.kind === 'CustomResourceDefinition';
    const mayQuote = this.#mayQuote;
    return function (this: Fields, key: string, value: unknown): unknown {
      if (key === 'managedFields' || key === 'kubectl.kubernetes.io/last-applied-configuration') return undefined;
      if (typeof value !== 'string') return value;
      if (isDefinition && key === 'description') return undefined;
      if (key !== 'message') return value;
      if (isFlux && 'reason' in this) return keptFluxMessage(value);
      if (mayQuote) return value;
      // These repeat the server's refusal, or what a program, a probe or a hook printed.
      const quotes = /^(?:FailedCreate|Unhealthy|ProbeWarning|Failed\w+Hook)$/.test(String(this.reason));
      return 'exitCode' in this ? undefined : quotes ? value.split(/[:[(]/, 1)[0] : value;
    };
  }
}

/** The manager that wrote last, of those that own a field which has changed. Nobody owns one that was removed. */
function writerOf({ metadata }: KubeObject, changes: Fields): string | undefined {
  const { managedFields = [] } = metadata as { managedFields?: Manager[] };
  const owners = managedFields.filter(({ fieldsV1 }) => ownsAny(fieldsV1, changes));
  return owners.sort((a, b) => (a.time ?? '').localeCompare(b.time ?? '')).at(-1)?.manager;
}

function ownsAny(fields: unknown, changes: unknown): boolean {
  if (!isFields(fields) || changes === null) return false;
  // What is below a list or an atomic map is not told apart.
  if (!isFields(changes) || !Object.keys(fields).some((key) => key.startsWith('f:'))) return true;
  return Object.entries(changes).some(([key, inner]) => ownsAny(fields[`f:${key}`], inner));
}
