import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { nodeNames } from '../../../../src/checks/language/scope.ts';
import { fill, TemplateError } from '../../../../src/checks/language/template.ts';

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
