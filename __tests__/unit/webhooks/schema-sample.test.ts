import { expect, test } from '@jest/globals';
import { schemaSample, type Schema } from '../../../src/webhooks/schema-sample.ts';

test.each<[Schema, unknown]>([
  [{ type: 'number', minimum: 0, maximum: 1, exclusiveMaximum: true }, 0.5],
  [{ type: 'integer', maximum: -2 }, -2],
  [{ type: 'string', pattern: String.raw`^v\d+\.\d+\.\d+$` }, 'v1.0.0'],
  [{ type: 'string', pattern: '(?i)go-only' }, 'probe'],
  [{ type: 'string', maxLength: 2 }, 'pr'],
  [{ type: 'object', properties: { a: { type: 'boolean' }, b: {} }, oneOf: [{ required: ['a'] }] }, { a: false }],
  [{ type: 'object', minProperties: 1, additionalProperties: { type: 'string' } }, { probe: 'probe' }],
])('the sample of %j is %j', (schema, sample) => {
  expect(schemaSample(schema)).toEqual(sample);
});
