import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { during, overlap } from '../../../src/history/spans.ts';
import { seeded } from '../../support/awkward-text.ts';

const span = fc
  .tuple(fc.nat(1000), fc.oneof(fc.nat(20), fc.constant(Infinity)))
  .map(([since, length]) => ({ since, until: since + length }));

test('a search by time finds all that overlap, in their order', async () => {
  const property = fc.property(
    fc.array(span, { maxLength: 200, size: 'max' }),
    span,
    fc.nat(5),
    (all, wanted, slack) => {
      for (const list of [all, all.toSorted((a, b) => a.since - b.since)])
        expect(during(list, wanted, slack)).toEqual(list.filter((each) => overlap(each, wanted, slack)));
    },
  );
  await fc.assert(property, seeded);
});
