import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { mergePatch } from '../../../../src/checks/language/merge-patch.ts';
import { isMap } from '../../../../src/checks/language/values.ts';
import { map } from '../../../support/documents.ts';

const seeded = { seed: 4, numRuns: 300 };

describe('a merge patch', () => {
  const patched = (target: unknown, patch: unknown): unknown => {
    if (!isMap(patch)) return patch;
    const result = new Map(Object.entries(isMap(target) ? target : {}));
    for (const [key, item] of Object.entries(patch)) {
      if (item === null) result.delete(key);
      else result.set(key, patched(result.get(key), item));
    }
    return Object.fromEntries(result);
  };

  test('turns one document into the other', async () => {
    await fc.assert(
      fc.property(map, map, (from, to) => {
        expect(patched(from, mergePatch(from, to))).toEqual(to);
      }),
      seeded,
    );
  });

  test('leaves what others added, and restores what they changed', () => {
    expect(mergePatch({ a: 1, gone: 1 }, { a: 1 }, { a: 2, gone: 1, theirs: 1 })).toEqual({ a: 1, gone: null });
  });
});
