import { expect, test } from '@jest/globals';
import { fitsSelector } from '../../../src/kube/label-selector.ts';

const labels = { app: 'web', 'app.kubernetes.io/instance': 'shop-1', index: '3', empty: '' };

test.each([
  '',
  'app',
  '!tier',
  'app=web',
  'app==web',
  'app = web',
  'app!=db',
  'tier!=db',
  'empty=',
  'index',
  'index=3',
  'app in (db, web)',
  'app in(web)',
  'app notin (db,api)',
  'tier notin (db)',
  'app in (db,web),app.kubernetes.io/instance=shop-1, !tier',
  'index>2',
  'index<4',
])('%j fits', (selector) => expect(fitsSelector(selector, labels)).toBe(true));

test.each([
  'tier',
  '!app',
  'app=db',
  'app=',
  'tier=',
  'app!=web',
  'app in (db,api)',
  'tier in (web)',
  'app notin (db, web)',
  'app=web,tier',
  'constructor',
  'index>3',
  'index<3',
  'tier<3',
])('%j does not fit', (selector) => expect(fitsSelector(selector, labels)).toBe(false));

test('an object with no labels fits only what is negative', () => {
  expect(['app', 'app=web', '!app', 'app!=web'].map((selector) => fitsSelector(selector))).toEqual([
    false,
    false,
    true,
    true,
  ]);
});
