import { expect, test } from '@jest/globals';
import type { Lane } from '../../../../src/base/trace.ts';
import { rowsOf, type Filter } from '../../../../src/report/html/rows.ts';
import { treeOf, type Lit } from '../../../../src/report/html/tree.ts';
import { bar, lane, mark, testLane } from '../../../support/traces.ts';

const anything: Filter = { text: '', namespace: '', hidesHealthy: false, chosen: new Set(), isStrict: false };

const outline = (lanes: Lane[], filter?: Partial<Filter>, lit: Lit = new Map()) =>
  rowsOf(treeOf(lanes, lit), { ...anything, ...filter }, new Map()).map(
    ({ depth, branch }) => '-'.repeat(depth) + branch.name,
  );

test('tests come first, then causes, then other problems, then the rest by name, each under its owner', () => {
  const lanes = [
    ...[testLane(1, 'shop/installs'), testLane(2, 'an order is kept')],
    ...['a/pod/web-10', 'a/pod/web-9', 'z/deployment/fine', 'z/job/owner'].map((subject) => lane(subject)),
    lane('node/worker', { bars: [bar(1, 2, 'not ready')] }),
    lane('z/pod/cause', { owner: 'z/job/owner', bars: [bar(1, 2, 'crashed', { cause: 0 })] }),
  ];
  expect(outline(lanes).join(' ')).toBe(
    'Tests -shop/installs -an order is kept z -owner --cause -fine Cluster-wide -worker a -web-9 -web-10',
  );
});

test("the chosen cause's lanes stand above all, in its order, with what they own folded until it is searched for", () => {
  const lanes = [
    testLane(1, 't'),
    lane('a/job/victim'),
    lane('a/pod/its', { owner: 'a/job/victim' }),
    lane('z/x/cause'),
  ];
  const lit: Lit = new Map([
    ['z/x/cause', 'cause'],
    ['a/job/victim', 'victim'],
  ]);
  expect(outline(lanes, {}, lit).join(' ')).toBe('The chosen cause -cause -victim Tests -t');
  expect(outline(lanes, { text: 'its' }, lit).join(' ')).toBe('The chosen cause -victim --its');
});

test('an owner that is unknown, elsewhere or in a cycle loses no lane', () => {
  const owners = { 'a/x/1': 'a/x/2', 'a/x/2': 'a/x/1', 'a/x/3': 'a/x/3', 'a/x/4': 'a/x/gone', 'b/x/5': 'a/x/4' };
  const lanes = Object.entries(owners).map(([subject, owner]) => lane(subject, { owner }));
  expect(outline(lanes).join(' ')).toBe('a -2 --1 -3 -4 b -5');
});

test('a deletion alone is healthy, and a healthy lane stays if it is chosen or owns one that is shown', () => {
  const lanes = [
    lane('a/pod/deleted', { marks: [mark(1, 'deletion', '')] }),
    lane('a/pod/lit'),
    lane('a/job/owner'),
    lane('a/pod/restarted', { owner: 'a/job/owner', marks: [mark(1, 'restart', '')] }),
  ];
  expect(outline(lanes, { hidesHealthy: true, chosen: new Set(['a/pod/lit']) }).join(' ')).toBe(
    'a -owner --restarted -lit',
  );
});

test('problems at the same time get a line each', () => {
  const bars = [bar(20, 30, 'c'), bar(0, 20, 'a'), bar(5, 25, 'b'), bar(40, 40, 'd'), bar(40, 40, 'e')];
  const [group] = treeOf([lane('a/pod/p', { bars })], new Map());
  expect(group!.children[0]!.tracks.map((track) => track.map(({ message }) => message).join(''))).toEqual([
    'acd',
    'be',
  ]);
});
