// The checks file's JSON Schema and the manual's tables, from the definition that validates it.
import * as z from 'zod';
import { durationPattern, formatDuration } from '../src/base/time.ts';
import { fileSchema, stepOptions, testSchema } from '../src/checks/file/definition.ts';
import { downloaded, duration, kustomized } from '../src/checks/file/fields.ts';
import { sizeLimits } from '../src/checks/file/kubernetes-yaml.ts';
import { celLimits } from '../src/checks/language/cel.ts';
import { costLimit } from '../src/checks/language/cost.ts';
import { textPerCost } from '../src/checks/language/text-match.ts';
import { contentLimit } from '../src/checks/node-files.ts';
import { bodyLimit } from '../src/checks/pages.ts';
import { logLimit } from '../src/checks/pod-log.ts';
import { verbs } from '../src/checks/steps/verbs.ts';
import { guardsSection } from '../src/analysers/flux/rules-schema.ts';
import { counted, inMebibytes, table, yamlLimitRows } from './markdown.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const placeholder = { $ref: '#/definitions/placeholder' };

const limits = [
  ['a checks file', inMebibytes(sizeLimits.checksFile)],
  ['a manifest, a download, a patch or a values file', inMebibytes(sizeLimits.manifest)],
  ...yamlLimitRows,
  ['a CEL expression', `${counted(celLimits.maxAstNodes)} terms, ${celLimits.maxDepth} deep`],
  ['one evaluation of CEL', formatDuration(costLimit)],
  ['one search by `matches`', `${formatDuration(costLimit)} for each ${inMebibytes(textPerCost)} of text`],
  ['the content that `file` reads', inMebibytes(contentLimit)],
  ["the end of a container's log that `matches` reads", inMebibytes(logLimit)],
  ['the page that `http` or `metric` reads', inMebibytes(bodyLimit)],
];

export function checksJsonSchema(): string {
  const { $schema, ...schema } = jsonSchemaOf(fileSchema);
  const test = keysOf(schema.properties?.tests as JsonSchema);
  const step = {
    ...(test.steps?.items as JsonSchema),
    oneOf: Object.keys(verbs).map((verb) => ({ required: [verb] })),
  };
  const lists = [schema.properties?.setup, schema.properties?.finally, test.steps, test.finally];
  for (const list of lists) Object.assign(list ?? {}, { items: { $ref: '#/definitions/step' } });
  const definitions = { step, placeholder: { type: 'string', pattern: '\\$\\{\\{' } };
  return JSON.stringify({ $schema, title: 'kindguard checks file', ...schema, definitions }, orPlaceholder, 2);
}

/** By the name that the manual marks each with. */
export function checksTables(): Record<string, string> {
  const summaries = Object.entries(verbs).map(([verb, { summary }]) => [
    `[\`${verb}\`](#${verb.toLowerCase()})`,
    summary,
  ]);
  const ofVerbs = Object.entries(verbs).map(([verb, { schema, saves }]): [string, string] => {
    const fields =
      saves === 'object' ? 'the object; of several, the first by name' : saves?.map((each) => `\`${each}\``).join(', ');
    return [verb, keyTable(schema) + (fields ? `\n\nSaves: ${fields}.` : '')];
  });
  return {
    'file keys': keyTable(fileSchema),
    'test keys': keyTable(testSchema),
    'guard keys': keyTable(guardsSection.shape.helmreleases),
    'apply forms': keyTable(kustomized.extend(downloaded.shape)),
    'step keys': keyTable(z.strictObject(stepOptions)),
    limits: table(['Of', 'Limit'], limits),
    steps: table(['Step', 'What it does'], summaries),
    ...Object.fromEntries(
      ofVerbs.filter(([verb, text]) => text !== '' && verb !== 'apply').map(([verb, text]) => [`${verb} step`, text]),
    ),
  };
}

const jsonSchemaOf = (schema: z.ZodType): JsonSchema =>
  z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema }) => {
      if (zodSchema === duration.in) jsonSchema.pattern = durationPattern.source;
      if (zodSchema instanceof z.ZodBigInt) jsonSchema.type = 'integer';
    },
  });

/** Where a key or an item is more particular than text, it may be a `${{ }}` instead. */
function orPlaceholder(key: string, value: JsonSchema): unknown {
  const widened = ({ description, ...shape }: JsonSchema) => {
    const isNarrow = shape.pattern ?? shape.enum ?? shape.type !== 'string';
    return { description, ...(isNarrow ? { anyOf: [shape, placeholder] } : shape) };
  };
  if (key === 'items' && value.pattern) return widened(value);
  if (key !== 'properties') return value;
  const fixed = ['guards', 'helmreleases', 'setup', 'tests', 'steps', 'finally', 'save'];
  const keys = Object.entries(value as Record<string, JsonSchema>);
  return Object.fromEntries(keys.map(([name, shape]) => [name, fixed.includes(name) ? shape : widened(shape)]));
}

/** The keys of the map that a value may be, or may be a list of. */
function keysOf(schema: JsonSchema): Record<string, JsonSchema | undefined> {
  const forms = [schema, schema.items as JsonSchema | undefined, ...(schema.anyOf ?? [])];
  return (forms.find((form) => form?.additionalProperties === false)?.properties ?? {}) as Record<string, JsonSchema>;
}

function keyTable(schema: z.ZodType): string {
  const rows = Object.entries(keysOf(jsonSchemaOf(schema))).map(([key, each]) => [
    `\`${key}\``,
    each?.description ?? '',
  ]);
  return rows.length > 0 ? table(['Key', 'Meaning'], rows) : '';
}
