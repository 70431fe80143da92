/** The part of a CRD's OpenAPI schema that limits a value. */
export interface Schema {
  type?: string;
  format?: string;
  default?: unknown;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  additionalProperties?: Schema | boolean;
  minProperties?: number;
  items?: Schema;
  minItems?: number;
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  exclusiveMinimum?: boolean;
  maximum?: number;
  exclusiveMaximum?: boolean;
  'x-kubernetes-int-or-string'?: boolean;
}

// A sample that would be larger is left invalid, and the next probe is tried.
const mostRepeats = 8;

/** A small value that the schema allows, as far as that can be told without solving its patterns and CEL rules. */
export function schemaSample(schema: Schema): unknown {
  if (schema.default !== undefined) return schema.default;
  if (schema.enum) return schema.enum[0];
  if (schema['x-kubernetes-int-or-string']) return 1;
  switch (schema.type) {
    case 'string':
      return textSample(schema);
    case 'integer':
    case 'number':
      return numberSample(schema);
    case 'boolean':
      return false;
    case 'array':
      return Array.from({ length: Math.min(schema.minItems ?? 0, mostRepeats) }, () =>
        schemaSample(schema.items ?? {}),
      );
    default:
      return objectSample(schema);
  }
}

export function objectSample(schema: Schema): Record<string, unknown> {
  const { properties = {}, required = [], oneOf, anyOf, additionalProperties, minProperties = 0 } = schema;
  const keys = new Set([...required, ...(oneOf?.[0]?.required ?? []), ...(anyOf?.[0]?.required ?? [])]);
  for (const key of [...Object.keys(properties), 'probe']) if (keys.size < minProperties) keys.add(key);
  const other = typeof additionalProperties === 'object' ? additionalProperties : {};
  return Object.fromEntries([...keys].map((key) => [key, schemaSample(properties[key] ?? other)]));
}

const byFormat = new Map(
  Object.entries({
    'date-time': '2000-01-01T00:00:00Z',
    date: '2000-01-01',
    duration: '1m',
    byte: 'cHJvYmU=',
    uri: 'https://example.com/probe',
    email: 'probe@example.com',
    ipv4: '192.0.2.1',
    ipv6: '2001:db8::1',
    cidr: '192.0.2.0/24',
    uuid: '00000000-0000-4000-8000-000000000000',
  }),
);

// What patterns usually ask for: a name, a number, a quantity, a version, a path, an address.
const usualTexts = [
  ...['probe', 'a', 'Probe', '1', '1Gi', 'v1', '1.0.0', 'v1.0.0', '/probe', 'example.com', 'example.com/probe'],
  ...['example.com/probe:1', 'oci://example.com/probe', ...byFormat.values()],
];

function textSample({ format = '', pattern = '', minLength = 0, maxLength = Infinity }: Schema): string {
  const sized = usualTexts.map((text) => text.padEnd(Math.min(minLength, 1024), 'a').slice(0, maxLength));
  return byFormat.get(format) ?? sized.find((text) => matches(pattern, text)) ?? 'probe';
}

function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(pattern).test(text);
  } catch {
    return false; // Go's syntax has forms that JavaScript's lacks.
  }
}

function numberSample({ minimum = -Infinity, maximum = Infinity, ...schema }: Schema): number {
  const step = schema.type === 'integer' ? 1 : Math.min(1, (maximum - minimum) / 2);
  const lowest = schema.exclusiveMinimum ? minimum + step : minimum;
  const highest = schema.exclusiveMaximum ? maximum - step : maximum;
  return Math.min(Math.max(1, lowest), highest);
}
