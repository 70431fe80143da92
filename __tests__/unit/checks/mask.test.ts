import { expect, test } from '@jest/globals';
import { Mask } from '../../../src/checks/mask.ts';

test('a mask hides a value as a diff, a URL and a Secret spell it', () => {
  const mask = new Mask();
  mask.hide('a"b c', '${{ env.A }}');
  mask.hideSecretData({ data: { key: btoa('first line\nsecond line') } });
  expect(mask.apply(`a\\"b c, a%22b%20c, ${btoa('a"b c')}, second line`)).toBe(
    '${{ env.A }}, ${{ env.A }}, ${{ env.A }}, [redacted]',
  );
});
