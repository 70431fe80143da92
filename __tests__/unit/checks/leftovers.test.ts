import { describe, expect, test } from '@jest/globals';
import type { Inventory, InventoryObject, NodeMark } from '../../../src/checks/inventory.ts';
import { leftoverProblems } from '../../../src/checks/leftovers.ts';
import type { Metadata } from '../../../src/kube/objects.ts';

const groups: Record<string, string> = { Deployment: 'apps', ReplicaSet: 'apps', Lease: 'coordination.k8s.io' };

function object(kind: string, name: string, metadata: Partial<Metadata> = {}): InventoryObject {
  const singular = kind.toLowerCase();
  const names = { kind, singular, plural: singular.replace(/s?$/, 's'), shortNames: [] };
  const resource = {
    group: groups[kind] ?? '',
    version: 'v1',
    apiVersion: 'v1',
    ...names,
    namespaced: true,
    verbs: [],
  };
  return { resource, metadata: { name, namespace: 'app', uid: `${kind}/${name}`, ...metadata } };
}

const ownedBy = (kind: string, name: string) => ({
  ownerReferences: [{ apiVersion: 'v1', kind, name, uid: `${kind}/${name}`, controller: true }],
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

describe('what Kubernetes makes for itself', () => {
  const system = { namespace: 'kube-system' };
  const bootstrapped = { namespace: undefined, labels: { 'kubernetes.io/bootstrapping': 'rbac-defaults' } };
  const cluster = [
    ...web,
    object('Node', 'a', { namespace: undefined }),
    object('ClusterRoleBinding', 'system:controller:job-controller', bootstrapped),
  ];
  const request = (manager: string): InventoryObject => {
    const { resource, metadata } = object('CertificateSigningRequest', 'csr-abcde', { namespace: undefined });
    return { resource: { ...resource, group: 'certificates.k8s.io' }, metadata, managers: [manager] };
  };
  const problemsOf = (added: InventoryObject) => leftoverProblems(holding(cluster), holding([...cluster, added]), {});

  test.each([
    [object('ServiceAccount', 'job-controller', system), object('ServiceAccount', 'ebs-controller', system)],
    [object('Lease', 'kube-scheduler', system), object('Lease', 'kube-vip', system)],
    [
      object('Lease', 'apiserver-a', { ...system, labels: { 'apiserver.kubernetes.io/identity': 'kube-apiserver' } }),
      object('Lease', 'apiserver-proxy', system),
    ],
    [object('Lease', 'a', { namespace: 'kube-node-lease' }), object('Lease', 'b', { namespace: 'kube-node-lease' })],
    [
      object('Pod', 'etcd-a', { ...system, ...ownedBy('Node', 'a') }),
      object('Pod', 'kube-vip-a', { ...system, ...ownedBy('Node', 'a') }),
    ],
    [object('Pod', 'b', ownedBy('ReplicaSet', 'web-2')), object('Pod', 'b', ownedBy('Deployment', 'web'))],
    [request('kubelet'), request('kubectl-create')],
  ])('is told from its like: %#', (own, other) => {
    expect(problemsOf(own)).toEqual([]);
    expect(problemsOf(other)).toEqual([expect.stringContaining(`/${other.metadata.name} `)]);
  });

  test("includes the taints of a node's conditions, and no other of that prefix", () => {
    const taints = ['not-ready', 'disk-pressure', 'mine', 'out-of-service'].map((key): NodeMark => ({
      sort: 'taint',
      node: 'a',
      name: `node.kubernetes.io/${key}`,
      value: ':NoSchedule',
    }));
    expect(leftoverProblems(holding([]), holding([], taints), {})).toEqual([
      expect.stringContaining('/mine is left'),
      expect.stringContaining('/out-of-service is left'),
    ]);
  });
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
