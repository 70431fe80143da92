import { expect, test } from '@jest/globals';
import { parseChecksYaml, parseKubernetesYaml } from '../../../../src/checks/file/kubernetes-yaml.ts';
import { toJson } from '../../../../src/checks/language/values.ts';

test("a checks file's values are read as kubectl reads them, and its keys are text", () => {
  const text =
    '[0644, 0x1f, -1_000, 089, yes, Off, 12:30, 2024-01-01, ., e2, 1e3, 7e10234, 9007199254740993, { on: "no" }]';
  expect(toJson(parseChecksYaml(text, 'test')[0]?.value)).toBe(
    '[420,31,-1000,89,true,false,"12:30","2024-01-01",".","e2",1000,"7e10234",9007199254740993,{"on":"no"}]',
  );
});

const valuesOf = (text: string) => parseKubernetesYaml(text, 'test').map(({ value }) => value);

// Each expected value is what kubectl 1.34 printed for that text.
test.each<[string, unknown]>([
  ['[7e10234, 1234567e8, 1_000.5, 0X1F, 0_8, 2001-01-01]', ['7e10234', 123456700000000, 1000.5, 31, 8, '2001-01-01']],
  ['[!!binary aGk=, !!str 12, !!int "3", !foo 3, !!timestamp 2001-01-01]', ['hi', '12', 3, '3', '2001-01-01']],
  ['[!!set { a }, !!omap [a: 1]]', [{ a: null }, [{ a: 1 }]]],
  ['{ a: 1, a: 2 }', { a: 2 }],
  ['{ p: 2, <<: { p: 1, q: 1 }, q: 2 }', { p: 1, q: 2 }],
  ['{ p: 3, <<: [{ p: 2, <<: { p: 1 } }, { p: 4, q: 1 }] }', { p: 1, q: 1 }],
  ['{ on: 1, "no": 2, 010: 3, 1.10: 4, 1e7: 5 }', { true: 1, no: 2, 8: 3, '1.1': 4, '1e+07': 5 }],
])('%s means what it means to kubectl', (text, value) => {
  expect(valuesOf(text)).toEqual([value]);
});

test.each(['a: .inf', '~: a', 'a: !!int b', 'a: !!binary "*"'])('%s is refused, as by kubectl', (text) => {
  expect(() => valuesOf(text)).toThrow('not valid YAML');
});

test('JSON objects in a row are documents, each on its own line', () => {
  const text = '{"a": "}\\"{"}{"b": 1}\n\n{\n  "c": {}\n}\n';
  expect(valuesOf(text)).toEqual([{ a: '}"{' }, { b: 1 }, { c: {} }]);
  expect(parseKubernetesYaml(text, 'test')[2]?.locate(['c'])).toMatchObject({ line: 4, column: 8 });
});
