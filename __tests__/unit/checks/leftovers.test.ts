import { expect, test } from '@jest/globals';
import type { Inventory, InventoryObject, NodeMark } from '../../../src/checks/inventory.ts';
import { leftoverProblems } from '../../../src/checks/leftovers.ts';
import type { Metadata } from '../../../src/kube/objects.ts';

function object(kind: string, name: string, metadata: Partial<Metadata> = {}): InventoryObject {
  const singular = kind.toLowerCase();
  const names = { kind, singular, plural: singular.replace(/s?$/, 's'), shortNames: [] };
  const resource = { group: '', version: 'v1', apiVersion: 'v1', ...names, namespaced: true, verbs: [] };
  return { resource, metadata: { name, namespace: 'app', uid: `${kind}/${name}`, ...metadata } };
}

const ownedBy = (kind: string, name: string) => ({
  ownerReferences: [{ apiVersion: 'v1', kind, name, uid: `${kind}/${name}` }],
});
const path = (name: string): NodeMark => ({ sort: 'path', node: 'worker', name });
const holding = (objects: InventoryObject[], marks: NodeMark[] = []): Inventory => ({ objects, marks, paths: [] });

const web = [
  object('Deployment', 'web'),
  object('ReplicaSet', 'web-2', ownedBy('Deployment', 'web')),
  object('Pod', 'web-2-a', ownedBy('ReplicaSet', 'web-2')),
];
const stuck = { deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: ['demo.test/hold'] };

test.each([
  ['the new pods of a workload that was there', web.slice(0, 1), web, []],
  ['a new workload, named once', [], web, ['deployment/web in namespace app is left']],
  ['a pod whose owner has gone', [], web.slice(2), ['pod/web-2-a in namespace app is left']],
  [
    'what an operator made for a resource that was there',
    [object('Cache', 'a')],
    [object('Cache', 'a'), object('Pod', 'b', ownedBy('Cache', 'a'))],
    ['pod/b in namespace app is left'],
  ],
  [
    'an old object whose deletion is stuck',
    [object('ConfigMap', 'a')],
    [object('ConfigMap', 'a', stuck)],
    ['configmap/a in namespace app is left, terminating, with the finalizers demo.test/hold'],
  ],
  [
    'what every namespace is given',
    [],
    [object('ConfigMap', 'kube-root-ca.crt'), object('ServiceAccount', 'default')],
    [],
  ],
])('%s', (_, before, now, problems) => {
  expect(leftoverProblems(holding(before), holding(now), {})).toEqual(problems);
});

test('a pattern excepts only its own kind, namespace and names', () => {
  const now = holding([
    object('ConfigMap', 'a-1'),
    object('ConfigMap', 'a-2', { namespace: 'other' }),
    object('Secret', 'a-3'),
  ]);
  expect(leftoverProblems(holding([]), now, { allow: ['configmap/app/a-*'] })).toEqual([
    'configmap/a-2 in namespace other is left',
    'secret/a-3 in namespace app is left',
  ]);
});

test('a kept file excuses its folders, but not its neighbours', () => {
  const now = holding([], ['/a', '/a/b', '/a/b/kept', '/a/b/other', '/a/c', '/a/c/d'].map(path));
  expect(leftoverProblems(holding([]), now, { keep: ['/a/b/kept'] })).toEqual([
    '/a/b/other is left on worker',
    '/a/c is left on worker',
  ]);
});

test('a label that has another value is left', () => {
  const label = (value: string) => holding([], [{ sort: 'label', node: 'worker', name: 'tier', value }]);
  expect(leftoverProblems(label('a'), label('b'), {})).toEqual(['label/tier is left on worker: "b"']);
});
