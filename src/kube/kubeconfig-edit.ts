import { Document, isCollection, isMap, isSeq, parseDocument, Scalar, YAMLSeq } from 'yaml';
import { parseYaml } from '../base/yaml-source.ts';

export const sections = ['clusters', 'users', 'contexts'] as const;

export interface KubeconfigChange {
  /** The name of the entries that go. */
  remove?: string;
  /** A kubeconfig whose entries are added. */
  addFrom?: string;
  currentContext?: string;
}

/**
 * kubectl reads YAML 1.1, where `on` is true and `"on"` is a name. So no value is interpreted here: each is written
 * back as it was spelt, with the comments.
 */
export function editKubeconfig(
  text: string,
  file: string,
  { remove, addFrom, currentContext }: KubeconfigChange,
): string {
  const document = documentOf(text, file) ?? new Document({ apiVersion: 'v1', kind: 'Config' }, asText);
  const additions = documentOf(addFrom ?? '');
  // JSON is YAML's flow style, which could not stay JSON.
  if (isCollection(document.contents)) document.contents.flow = false;
  for (const section of sections) {
    const kept = entriesOf(document, section).filter((entry) => !(isMap(entry) && entry.get('name') === remove));
    const items = [...kept, ...entriesOf(additions, section)];
    const written = document.get(section);
    // The library would put the `[]` of an empty block list on a line of its own, which is not YAML.
    document.set(section, Object.assign(isSeq(written) ? written : new YAMLSeq(), { items, flow: items.length === 0 }));
  }
  if (currentContext !== undefined) document.set('current-context', nameScalar(currentContext));
  const edited = document.toString({ lineWidth: 0, indentSeq: false, flowCollectionPadding: false });
  if (readsAs(edited, document)) return edited;
  throw new Error(`${file} cannot be changed without harm to the rest. Let kubectl rewrite it, or name another file.`);
}

function readsAs(text: string, document: Document): boolean {
  const read = parseDocument(text, { ...asText, merge: true });
  return read.errors.length === 0 && JSON.stringify(read.toJS()) === JSON.stringify(document.toJS());
}

const asText = { schema: 'failsafe', customTags: ['null' as const] };

const documentOf = (text: string, file?: string): Document | undefined =>
  parseYaml(text, { subject: 'kubeconfig', file }, asText)[0]?.document;

function entriesOf(document: Document | undefined, section: string): unknown[] {
  const written = document?.get(section);
  if (isSeq(written)) return written.items;
  // A list that is an alias, or comes through `<<`, would be lost.
  if ((document?.toJS() as Record<string, unknown> | undefined)?.[section])
    throw new Error(`the kubeconfig takes its ${section} from a YAML alias. Write them out, or name another file.`);
  return [];
}

function nameScalar(name: string): Scalar {
  const isPlain = /^[a-z][\w.-]*$/i.test(name) && !/^(?:y|n|yes|no|on|off|true|false|null)$/i.test(name);
  return Object.assign(new Scalar(name), { type: isPlain ? Scalar.PLAIN : Scalar.QUOTE_DOUBLE });
}
