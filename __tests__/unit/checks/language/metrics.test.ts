import { expect, test } from '@jest/globals';
import { celCondition } from '../../../../src/checks/language/cel.ts';
import { hasLabels, parseMetrics, sumOf } from '../../../../src/checks/language/metrics.ts';

const seriesOf = (page: string) => parseMetrics(page, 'a').series;

test.each([
  ['a 1', 1, {}],
  ['\uFEFF  a\t{ b = "c" , } \t-1.5e+03 1395066363000\r', -1500, { b: 'c' }],
  ['a{}2', 2, {}],
  ['a{le="+Inf",b=""} +Inf', Infinity, { le: '+Inf', b: '' }],
  ['a -Inf', -Infinity, {}],
  ['a NaN', NaN, {}],
  [String.raw`a{b="x\"} 7 # ,d=\"e\\",c="\\n\né"} 3`, 3, { b: 'x"} 7 # ,d="e\\', c: '\\n\né' }],
  ['a{b="c"} 4 1.5 # {trace_id="d"} 9 2.5', 4, { b: 'c' }],
])('%j is read', (line, value, labels) => {
  const series = seriesOf(`# HELP a a 5\n# TYPE a gauge\n${line}\na_total 6\nA 7\n\n# EOF\n`);
  expect(series.map((each) => [each.value, Object.fromEntries(each.labels)])).toEqual([[value, labels]]);
});

test.each(['ok', '<html>', '{"a": 1}', 'b{c="d" 1', 'b{c=d} 1', 'b{c="d"e="f"} 1', 'b one', 'b 1 2 3', 'b{c="d"}'])(
  'a page with the line %j is not read',
  (line) => {
    expect(() => seriesOf(`a 1\n${line}\n`)).toThrow("line 2 is not in Prometheus' text format");
  },
);

test('a label must be whole, and an empty one is a missing one', () => {
  const series = seriesOf('a{b="cd"} 1\na{b="c",e="f"} 2\na{b="c"} 4\n');
  const sum = (labels: Record<string, string>) => sumOf(series.filter((each) => hasLabels(each, labels)));
  expect([sum({}), sum({ b: 'c' }), sum({ b: 'c', e: '' })]).toEqual([7, 6, 4]);
});

test('fractions add up as they are written', () => {
  expect(sumOf(seriesOf('a{b="1"} 0.1\na{b="2"} 0.2'))).toBe(0.3);
});

test.each([
  ['value >= 2', 2.5],
  ['value < 2.5', 2],
  ['value == 2.0', 2],
  ['value > 1e18', Infinity],
  ['double(value) == 1.5 + 1.0', 2.5],
])('%s holds for %d, whole or not', (source, value) => {
  expect(celCondition(source, 'value', new Map())(value)).toBeUndefined();
});
