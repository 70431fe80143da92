import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { celCondition } from '../../../src/checks/language/cel.ts';
import { CostError } from '../../../src/checks/language/cost.ts';
import { nodeNames } from '../../../src/checks/language/scope.ts';
import { fill, TemplateError } from '../../../src/checks/language/template.ts';
import { Mask } from '../../../src/checks/mask.ts';

const seeded = { seed: 4, numRuns: 300 };
const scopeOf = (names: object) => new Map<string, unknown>(Object.entries(names));
const awkward = fc.string({
  unit: fc.constantFrom('${{ a }}', '${{', '}}', '$', '$&', '\n', ': ', '"', "'", '\\', 'é', 'a', ' '),
});

describe('${{ }}', () => {
  test('one that stands alone gives the value itself, whatever it is', async () => {
    await fc.assert(
      fc.property(fc.oneof(fc.jsonValue(), awkward), (a) => {
        expect(fill({ list: ['${{ a }}'] }, scopeOf({ a }))).toEqual({ list: [a] });
      }),
      seeded,
    );
  });

  test('text stays one piece of text, and is not filled in again', async () => {
    await fc.assert(
      fc.property(awkward, (a) => {
        expect(fill({ 'k${{a}}': '<${{ a }}|${{ a }}>' }, scopeOf({ a }))).toEqual({ [`k${a}`]: `<${a}|${a}>` });
      }),
      seeded,
    );
  });

  test('any text can be written, by doubling the dollar', async () => {
    await fc.assert(
      fc.property(awkward, (text) => fill(text.split('${{').join('$${{'), scopeOf({})) === text),
      seeded,
    );
  });

  test('any text is filled in or refused, and nothing else', async () => {
    await fc.assert(
      fc.property(awkward, (text) => {
        try {
          return typeof fill(text, scopeOf({ a: 'b' })) === 'string';
        } catch (error) {
          return error instanceof TemplateError;
        }
      }),
      seeded,
    );
  });

  test('a path reads keys and indexes', () => {
    expect(fill(`\${{ a.b-c[1]['d.e/f']["g"] }}`, scopeOf({ a: { 'b-c': [0, { 'd.e/f': { g: 7 } }] } }))).toBe(7);
  });

  test.each([
    ['${{ nodes.worker }}', 'nodes has no "worker"'],
    ['${{ nodes.constructor }}', 'has no value'],
    ['on ${{ nodes.all }}', 'is a list'],
    [{ '${{ nodes.controlPlane }}': 1, only: 2 }, 'two keys'],
  ])('%j is refused: %s', (value, message) => {
    expect(() => fill(value, scopeOf({ nodes: nodeNames([{ name: 'only', role: 'control-plane' }]) }))).toThrow(
      message,
    );
  });
});

describe('CEL', () => {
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
});

test('a mask hides a value as a diff, a URL and a Secret spell it', () => {
  const mask = new Mask();
  mask.hide('a"b c', '${{ env.A }}');
  mask.hideSecretData({ data: { key: btoa('first line\nsecond line') } });
  expect(mask.apply(`a\\"b c, a%22b%20c, ${btoa('a"b c')}, second line`)).toBe(
    '${{ env.A }}, ${{ env.A }}, ${{ env.A }}, [redacted]',
  );
});
