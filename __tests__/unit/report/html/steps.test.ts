import { expect, test } from '@jest/globals';
import type { Step } from '../../../../src/base/trace.ts';
import { addressOf, placeAt } from '../../../../src/report/html/address.ts';
import { diffLines, folded } from '../../../../src/report/html/steps.ts';

test('of a file in an object, a diff has only the lines that differ', () => {
  const [before, after] = ['a: 1\nb: 2\n', 'a: 1\nb: 3\n'].map((text) => JSON.stringify(text));
  expect(diffLines({ path: 'data.config', before, after })).toEqual([
    { sign: '-', text: 'data.config: … b: 2' },
    { sign: '+', text: 'data.config: … b: 3' },
  ]);
});

test('a line that is logged again is counted, and one about two namesakes is shown once', () => {
  const line = (at: number, about: string): Step => ({ at, about, type: 'log', text: 'retrying' });
  const steps = [line(1, 'a/widget/x'), line(1, 'a/deployment/x'), line(2, 'a/widget/x'), line(2, 'a/deployment/x')];
  expect(folded(steps)).toEqual([{ step: line(1, 'a/widget/x'), count: 2 }]);
});

test('lines that take turns are counted too, until something else happens', () => {
  const steps = ['try', 'fail', 'try', 'fail', 'changed', 'try'].map((text, at): Step => {
    return { at, text, type: text === 'changed' ? 'change' : 'log' };
  });
  expect(folded(steps).map(({ step, count }) => `${count} ${step.text}`)).toEqual([
    '2 try',
    '2 fail',
    '1 changed',
    '1 try',
  ]);
});

test('an address gives back its place, whatever is typed into a filter', () => {
  const place = { cause: 0, lane: 'shop/pod/db-0~2', filter: 'a&b=c #%2F+é', at: 1.5, tab: 'log' } as const;
  expect(addressOf(place)).toContain('lane=shop/pod/db-0~2');
  expect(placeAt(addressOf(place))).toEqual(place);
});
