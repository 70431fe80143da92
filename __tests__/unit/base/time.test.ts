import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { formatDuration, parseDuration } from '../../../src/base/time.ts';
import { seeded } from '../../support/awkward-text.ts';

test.each([
  ['0', 0],
  ['500ms', 500],
  ['1.5h', 5_400_000],
  ['.5s', 500],
  ['576h', 576 * 3_600_000],
])('%s is %i ms', (text, milliseconds) => {
  expect(parseDuration(text)).toBe(milliseconds);
});

test.each(['', '90', '1h-', '-1s', '5mins', '1 m', '1d', '1e3s', '1s\n', '577h'])('%j is no duration', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

test('the parts of a duration add up', async () => {
  const property = fc.property(fc.nat(99), fc.nat(999), fc.nat(999), fc.nat(9999), (h, m, s, ms) => {
    expect(parseDuration(`${h}h${m}m${s}s${ms}ms`)).toBe(((h * 60 + m) * 60 + s) * 1000 + ms);
  });
  await fc.assert(property, seeded);
});

test('a duration that is shown can be read again, to the precision shown', async () => {
  const property = fc.property(fc.oneof(fc.nat(200), fc.nat(61_000), fc.nat(86_400_000)), (milliseconds) => {
    const error = Math.abs(parseDuration(formatDuration(milliseconds))! - milliseconds);
    expect(error).toBeLessThanOrEqual(milliseconds < 60_000 ? 50 : 500);
  });
  await fc.assert(property, seeded);
});
