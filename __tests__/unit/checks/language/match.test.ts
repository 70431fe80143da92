import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { difference, matches } from '../../../../src/checks/language/match.ts';
import { isMap } from '../../../../src/checks/language/values.ts';
import { value } from '../../../support/documents.ts';

const seeded = { seed: 4, numRuns: 300 };

test.each([
  [{ a: null }, {}, true],
  [{ a: null }, { a: '' }, false],
  [{ labels: { a: null } }, {}, true],
  [{ toString: null }, {}, true],
  [{ emptyDir: {} }, {}, false],
  [{ a: 1 }, { a: '1' }, false],
  [{ a: [] }, {}, true],
  [{ a: [] }, { a: ['finalizer'] }, false],
  [['a', 'a'], ['a', 'b'], false],
  [[{ a: 1 }, { a: 1, b: 2 }], [{ a: 1, b: 2 }, { a: 1 }], true],
])('%j in %j: %s', (expected, seen, holds) => {
  expect(matches(expected, seen)).toBe(holds);
});

test.each([
  [{ a: { b: 1 } }, { a: ' {"b": 1, "c": 2}' }, true],
  [{ a: { b: 1 } }, { a: '{"b": "1"}' }, false],
  [{ a: ['y'] }, { a: '["x", "y"]' }, true],
  [{ a: [] }, { a: '["x"]' }, false],
  [{ a: { b: null } }, { a: '{}' }, true],
  [{ a: { b: null } }, { a: '{not JSON' }, false],
  [{ a: { b: null } }, { a: 'null' }, false],
  [{ a: { b: null } }, { a: '[]' }, false],
  [{ a: null }, { a: 'null' }, false],
  [{ a: '{"b":1}' }, { a: '{"b": 1}' }, false],
  [[{ value: { b: 2 } }], [{ value: '{"b": 1}' }, { value: '{"b": 2}' }], true],
])('text is read as JSON only where a map or a list is expected: %j in %j: %s', (expected, seen, holds) => {
  expect(matches(expected, seen)).toBe(holds);
});

test('a missing map is one difference', () => {
  expect(difference({ driver: { stage: 'done', version: 2 } }, {})).toBe(
    ['differs at driver (- expected, + seen)', '- driver: {"stage":"done","version":2}', '+ driver: (missing)'].join(
      '\n',
    ),
  );
});

test('the diff goes into JSON that is kept as text', () => {
  expect(difference({ state: { driver: { stage: 'done' } } }, { state: '{"driver":{"stage":"apply"}}' })).toBe(
    [
      'differs at state.driver.stage (- expected, + seen)',
      '- state.driver.stage: "done"',
      '+ state.driver.stage: "apply"',
    ].join('\n'),
  );
});

test('a part of a document matches it, in any order', async () => {
  const partOf = (whole: unknown, random: fc.GeneratorValue): unknown => {
    const some = <T>(items: T[]) => random(() => fc.shuffledSubarray(items, { minLength: Math.min(1, items.length) }));
    if (Array.isArray(whole)) return some([...whole.keys()]).map((index) => partOf(whole[index], random));
    if (!isMap(whole)) return whole;
    return Object.fromEntries(some(Object.keys(whole)).map((key) => [key, partOf(whole[key], random)]));
  };
  await fc.assert(
    fc.property(value, fc.gen(), (whole, random) => matches(partOf(whole, random), whole)),
    seeded,
  );
});

test('a list matches exactly when some pairing of its items does, and a mismatch always has a diff', async () => {
  const pairs = ([first, ...rest]: unknown[], seen: unknown[]): boolean =>
    first === undefined || seen.some((item, index) => matches(first, item) && pairs(rest, seen.toSpliced(index, 1)));
  const item = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom(1, 2), { maxKeys: 3 });
  const lists = [fc.array(item, { minLength: 1, maxLength: 4 }), fc.array(item, { maxLength: 7 })] as const;
  await fc.assert(
    fc.property(...lists, (expected, seen) => {
      expect(difference(expected, seen) === undefined).toBe(pairs(expected, seen));
    }),
    { ...seeded, numRuns: 2000 },
  );
});

test('the diff goes into the list item that was meant', () => {
  const seen = {
    spec: {
      containers: [
        { name: 'proxy', image: 'p' },
        { name: 'app', image: 'app:1' },
      ],
    },
  };
  expect(
    difference(
      { metadata: { labels: { 'a.io/b': 'c' } }, spec: { containers: [{ name: 'app', image: 'app:2' }] } },
      seen,
    ),
  ).toBe(
    [
      "differs at metadata.labels['a.io/b'] (- expected, + seen)",
      `- metadata.labels['a.io/b']: "c"`,
      "+ metadata.labels['a.io/b']: (missing)",
      '- spec.containers[1].image: "app:2"',
      '+ spec.containers[1].image: "app:1"',
    ].join('\n'),
  );
});
