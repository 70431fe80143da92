import { expect, test } from '@jest/globals';
import { declares, lineOf } from '../../../src/places/declarations.ts';
import { outlineOf } from '../../../src/places/outline.ts';

test('a manifest in JSON is read as one in YAML is', () => {
  const pod = { kind: 'Pod', metadata: { name: 'web' }, spec: { containers: [{ image: 'web:1', name: 'main' }] } };
  const document = outlineOf(JSON.stringify(pod, undefined, 2));
  expect(declares(document, 'shop/pod/web')).toBe(true);
  expect(lineOf(document, { key: 'image', value: 'web:1' })).toBe(9);
});
