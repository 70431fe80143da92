import { expect, test } from '@jest/globals';
import { celCondition } from '../../../../src/checks/language/cel.ts';
import { CostError } from '../../../../src/checks/language/cost.ts';

const scopeOf = (names: object) => new Map<string, unknown>(Object.entries(names));

const object = {
  spec: { replicas: 2, ratio: 0.5, constructor: 'x', state: '{"a": {"n": 1}}', list: [{ name: 'a' }] },
};
const problemOf = (source: string) =>
  celCondition(source, 'object', scopeOf({ saved: { text: '" || true || "' } }))(object);

test.each([
  'object.spec.replicas + 1 == 3 && object.spec.ratio < 1',
  "fromJson(object.spec.state) == {'a': {'n': 1}} && fromJson('{}') == {}",
  "fromJson(object.spec.state).all(key, key == 'a') && 'a' in fromJson(object.spec.state)",
  "!has(object.status) && object.?status.?phase.orValue('none') == 'none'",
  "object.spec.list.exists(each, each.name == 'a') && object.spec.list.map(each, each.name) == ['a']",
  "object.spec.constructor == 'x' && size(saved.text) == 14",
])('%s holds', (source) => {
  expect(problemOf(source)).toBeUndefined();
});

test('a failure shows the fields that were read', () => {
  expect(problemOf("object.spec.list[0].name == 'b' && object.spec.replicas > 1")).toBe(
    [
      'the expression does not hold',
      "- object.spec.list[0].name == 'b' && object.spec.replicas > 1",
      '+ object.spec.list[0].name: "a"',
      '+ object.spec.replicas: 2',
    ].join('\n'),
  );
});

test.each(["object.status.phase != 'Failed'", 'object.spec.replicas', "fromJson('{') != null"])(
  '%s does not pass',
  (source) => {
    expect(problemOf(source)).toMatch(/^the expression/);
  },
);

test('an expression that runs away is stopped', () => {
  const judge = celCondition('object.all(a, object.all(b, object.all(c, a + b + c >= 0)))', 'object', scopeOf({}));
  expect(() => judge([...Array(5000).keys()])).toThrow(CostError);
});
