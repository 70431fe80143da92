import type { Cause } from '../base/cause.ts';
import type { KeyPath, YamlSource } from '../base/yaml-source.ts';
import { partsOf } from '../base/subject.ts';

// Where in a file an object is declared. A line is given only where no other could be meant.

type Field = Cause['field'];

const only = <T>(items: T[]): T | undefined => (items.length === 1 ? items[0] : undefined);

interface Declared {
  kind?: unknown;
  metadata?: { name?: unknown; namespace?: unknown } | null;
}

/** One that names no namespace may have been applied to any. */
export function declares({ value }: Pick<YamlSource, 'value'>, subject: string): boolean {
  const { namespace, kind, name } = partsOf(subject);
  const { kind: itsKind, metadata } = (value ?? {}) as Declared;
  const isThere = !namespace || (metadata?.namespace ?? namespace) === namespace;
  return typeof itsKind === 'string' && itsKind.toLowerCase() === kind && metadata?.name === name && isThere;
}

/** The field's line if the document has it once, else that of the object's name. */
export function lineInManifest(source: YamlSource, field: Field): number | undefined {
  const paths = field ? [...pathsTo(source.value, field)] : [];
  return source.locate(only(paths) ?? ['metadata', 'name'], 'key').line;
}

function* pathsTo(value: unknown, field: NonNullable<Field>, path: KeyPath = []): Generator<KeyPath> {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    const isScalar = typeof inner !== 'object';
    const hasValue = field.value === undefined || (isScalar && String(inner) === field.value);
    if ((field.key ?? key) === key && hasValue) yield [...path, key];
    yield* pathsTo(inner, field, [...path, key]);
  }
}

/** A template is no YAML until it is rendered, so it is read by lines. */
export function lineInTemplate(text: string, subject: string, field: Field): number | undefined {
  const lines = text.split('\n').map((text, index) => ({ text, line: index + 1 }));
  const kinds = lines.filter(({ text }) => /^kind:/.test(text));
  const own = only(
    kinds.filter(({ text }) => /^kind: *["']?(\w+)/.exec(text)?.[1]?.toLowerCase() === partsOf(subject).kind),
  );
  if (!own || !field) return own?.line;
  const start = lines.findLast(({ text, line }) => line < own.line && text.startsWith('---'))?.line ?? 0;
  const end = lines.find(({ text, line }) => line > own.line && text.startsWith('---'))?.line ?? Infinity;
  const document = lines.slice(start, end - 1);
  // Of several containers, the one that is blamed may get the field from a `toYaml`.
  const isPlain = document.filter(({ text }) => /^[ -]*image:/.test(text)).length <= 1;
  const fitting = document.flatMap(({ text, line }) => {
    const [, key, value = ''] = /^[ -]*([\w./-]+):(.*)/.exec(text) ?? [];
    const literal = value.trim().replaceAll(/^["']|["']$/g, '');
    const mayHaveValue =
      field.value === undefined ||
      literal === field.value ||
      (isPlain && field.key !== undefined && value.includes('{{'));
    return key !== undefined && (field.key ?? key) === key && mayHaveValue ? line : [];
  });
  return only(fitting) ?? own.line;
}
