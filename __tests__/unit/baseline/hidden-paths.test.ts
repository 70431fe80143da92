import { expect, test } from '@jest/globals';
import { mapBaselineNames } from '../../../src/baseline/baseline.ts';
import { Comparison } from '../../../src/baseline/comparison.ts';
import { differencesOfObject } from '../../../src/baseline/differences.ts';
import { baselineOf } from '../../../src/baseline/reduce.ts';
import { allObjects } from '../../../src/history/objects.ts';
import { at, object, recordingOf, seen } from '../../support/cause-recordings.ts';
import { censoring, commitAll } from '../../support/censoring.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();

test('a field whose path the baseline hides is no difference, and the others still are', () => {
  const runWith = (immutable: boolean) =>
    recordingOf(9, seen(1, object('ConfigMap', 'shop/paint', { data: { outsider: 'a' }, immutable })));
  const green = mapBaselineNames(baselineOf(runWith(true), [], []), (name) => name.replace('outsider', '[hidden 1]'));
  const red = runWith(false);
  const [paint] = allObjects(red);
  expect(differencesOfObject(new Comparison(red, green), paint!, at(5), paint!.ref.subject).sentences).toEqual([
    'Its immutable is false, where in the last green run it was true',
  ]);
});

test('with reveal, the words of the commit are still public for a baseline', async () => {
  sandbox.write('values.yaml', 'colour: ultramarine\n');
  commitAll(sandbox.folder);
  const censor = censoring(sandbox.folder, { reveal: true, baselineKey: 'key' });
  await censor.readCommit();
  expect(censor.onlyPublic('ultramarine or vermilion')).toBe('ultramarine or [hidden 1]');
});
