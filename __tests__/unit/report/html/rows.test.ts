import { expect, test } from '@jest/globals';
import type { Lane } from '../../../../src/base/cause.ts';
import { rowsOf, type Filter } from '../../../../src/report/html/rows.ts';
import { treeOf } from '../../../../src/report/html/tree.ts';
import { cause, second } from '../../../support/explanations.ts';
import { bar, lane, mark } from '../../../support/timelines.ts';

const outline = (lanes: Lane[], filter?: Partial<Filter>, causes = [cause('z/pod/cause')]) =>
  rowsOf(treeOf(lanes, causes), { text: '', hidesHealthy: false, lit: new Set(), ...filter }, new Set()).map(
    ({ depth, branch }) => '-'.repeat(depth) + branch.name,
  );

test('tests come first, then causes, then other trouble, then the rest by name, each under its owner', () => {
  const lanes = [
    ...['a/pod/web-10', 'a/pod/web-9', 'z/deployment/fine', 'z/job/owner'].map((subject) => lane(subject)),
    lane('node/worker', { bars: [bar(1, 2, 'not ready')] }),
    lane('z/pod/cause', { owner: 'z/job/owner' }),
    lane('e2e/shop/checks.yaml', { marks: [mark(1, 'test', 'installs')] }),
  ];
  expect(outline(lanes).join(' ')).toBe(
    'Tests -e2e/shop/checks.yaml z -owner --cause -fine Cluster-wide -worker a -web-9 -web-10',
  );
});

test('an owner that is unknown, elsewhere or in a cycle loses no lane', () => {
  const owners = { 'a/x/1': 'a/x/2', 'a/x/2': 'a/x/1', 'a/x/3': 'a/x/3', 'a/x/4': 'a/x/gone', 'b/x/5': 'a/x/4' };
  const lanes = Object.entries(owners).map(([subject, owner]) => lane(subject, { owner }));
  expect(outline(lanes).join(' ')).toBe('a -2 --1 -3 -4 b -5');
});

test('of two owners with one name, a lane is under the one of its time', () => {
  const lanes = [
    ...[0, 100].map((at) => lane('a/job/seed', { since: second(at) })),
    ...[101, 1].map((at) => lane(`a/pod/at-${at}`, { since: second(at), owner: 'a/job/seed' })),
  ];
  expect(outline(lanes).join(' ')).toBe('a -seed --at-1 -seed --at-101');
});

test('a deletion alone is healthy, and a healthy lane stays if it is lit or owns one that is shown', () => {
  const lanes = [
    lane('a/pod/deleted', { marks: [mark(1, 'deletion', '')] }),
    lane('a/pod/lit'),
    lane('a/job/owner'),
    lane('a/pod/restarted', { owner: 'a/job/owner', marks: [mark(1, 'restart', '')] }),
  ];
  expect(outline(lanes, { hidesHealthy: true, lit: new Set(['a/pod/lit']) }).join(' ')).toBe(
    'a -owner --restarted -lit',
  );
});

test('troubles at the same time get a line each', () => {
  const bars = [bar(20, 30, 'c'), bar(0, 20, 'a'), bar(5, 25, 'b'), bar(40, 40, 'd'), bar(40, 40, 'e')];
  const [group] = treeOf([lane('a/pod/p', { bars })], []);
  expect(group!.children[0]!.tracks.map((track) => track.map(({ message }) => message).join(''))).toEqual([
    'acd',
    'be',
  ]);
});
