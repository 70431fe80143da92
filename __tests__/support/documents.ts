import * as fc from 'fast-check';
import type { Fields } from '../../src/checks/language/values.ts';

// Few keys and values, so that random documents often resemble each other.
export const { value, map } = fc.letrec<{ value: unknown; map: Fields }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('a', '1', 1, 0, true, ''),
    fc.array(tie('value'), { maxLength: 3 }),
    tie('map'),
  ),
  map: fc.dictionary(fc.constantFrom('a', 'b', 'constructor'), tie('value'), { noNullPrototype: true }),
}));
