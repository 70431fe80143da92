import { fitsGlob } from '../base/glob.ts';
import { findResource, qualifiedPlural } from '../kube/discovery.ts';
import { inNamespace } from '../kube/object-ref.ts';
import type { Inventory, InventoryObject, NodeMark } from './inventory.ts';

export interface Exceptions {
  allow?: string[];
  keep?: string[];
}

type Thing = InventoryObject | NodeMark;

/** One line for each thing that is left, and for each `keep` that nothing matches. */
export function leftoverProblems(before: Inventory, now: Inventory, { allow = [], keep = [] }: Exceptions): string[] {
  const excepted = [...allow, ...keep].map(matcherOf);
  const isExcepted = (thing: Thing) => excepted.some((matches) => matches(thing));
  const everything = [...now.objects, ...now.marks];
  return [
    ...leftObjects(before, now, isExcepted).map(describeObject),
    ...leftMarks(before, now, isExcepted).map(describeMark),
    ...keep
      .filter((pattern) => !everything.some(matcherOf(pattern)))
      .map((pattern) => `${pattern} should have stayed, and is gone`),
  ];
}

const keyOf = ({ resource, metadata }: InventoryObject): string =>
  `${qualifiedPlural(resource)}/${metadata.namespace ?? ''}/${metadata.name}`;

/** What Kubernetes' own controllers make, and replace as they like, for an owner. */
const derivedKinds = ['Pod', 'ReplicaSet', 'ControllerRevision', 'EndpointSlice', 'Job'];
const derivingKinds = ['Deployment', 'ReplicaSet', 'DaemonSet', 'StatefulSet', 'CronJob', 'Job', 'Service', 'Node'];

function leftObjects(before: Inventory, now: Inventory, isExcepted: (thing: Thing) => boolean): InventoryObject[] {
  const earlier = new Map(before.objects.map((each) => [keyOf(each), each]));
  const byUid = new Map(now.objects.map((each) => [each.metadata.uid, each]));
  const keys = new Set(now.objects.map(keyOf));
  const isNew = (each: InventoryObject) => {
    const then = earlier.get(keyOf(each));
    // One that was there before is left too, if its deletion has since got stuck.
    return !then || (isStuck(each) && !then.metadata.deletionTimestamp);
  };
  // Its owner is accounted for, or is named itself.
  const isDerived = ({ resource, metadata: { ownerReferences = [], namespace, name } }: InventoryObject) =>
    qualifiedPlural(resource) === 'endpoints'
      ? keys.has(`services/${namespace}/${name}`)
      : derivedKinds.includes(resource.kind) &&
        ownerReferences.some(({ kind, uid }) => derivingKinds.includes(kind) && byUid.has(uid));
  return now.objects.filter(
    (each) => isNew(each) && !isExcepted(each) && !isClusterOwn(each) && (isStuck(each) || !isDerived(each)),
  );
}

const isStuck = ({ metadata }: InventoryObject): boolean =>
  Boolean(metadata.deletionTimestamp && metadata.finalizers?.length);

/** What the cluster makes for itself, at moments of its own choosing. */
function isClusterOwn({ resource, metadata: { name, namespace, labels = {} } }: InventoryObject): boolean {
  switch (qualifiedPlural(resource)) {
    case 'configmaps':
      return name === 'kube-root-ca.crt';
    case 'serviceaccounts':
      return name === 'default' || (namespace === 'kube-system' && name.endsWith('-controller'));
    case 'leases.coordination.k8s.io':
      return namespace === 'kube-node-lease' || (namespace === 'kube-system' && /^(?:apiserver-|kube-)/.test(name));
    case 'certificatesigningrequests.certificates.k8s.io':
      return /^(?:node-)?csr-/.test(name);
    case 'ipaddresses.networking.k8s.io':
      return labels['ipaddress.kubernetes.io/managed-by'] === 'ipallocator.k8s.io';
    default:
      return false;
  }
}

function leftMarks(before: Inventory, now: Inventory, isExcepted: (thing: Thing) => boolean): NodeMark[] {
  const identity = ({ sort, node, name, value }: NodeMark) => JSON.stringify([sort, node, name, value]);
  const earlier = new Set(before.marks.map(identity));
  // These taints follow a node's conditions and its cordon.
  const isOwn = ({ sort, name }: NodeMark) => sort === 'taint' && name.startsWith('node.kubernetes.io/');
  const left = now.marks.filter((each) => !earlier.has(identity(each)) && !isOwn(each));
  // A folder that is named stands for what is in it. One that holds something excepted has to be there.
  const needed = new Set(now.marks.filter((each) => each.sort === 'path' && isExcepted(each)).flatMap(parentsOf));
  const named = left.filter((each) => !isExcepted(each) && !needed.has(placeOf(each)));
  const places = new Set(named.map(placeOf));
  return named.filter((each) => each.sort !== 'path' || !parentsOf(each).some((parent) => places.has(parent)));
}

const placeOf = ({ node, name }: NodeMark): string => `${node}:${name}`;

const parentsOf = (mark: NodeMark): string[] =>
  [...mark.name.matchAll(/(?<=.)\//g)].map(({ index }) => placeOf({ ...mark, name: mark.name.slice(0, index) }));

function matcherOf(pattern: string): (thing: Thing) => boolean {
  if (pattern.startsWith('/')) {
    const folder = pattern.replace(/\/$/, '');
    const forms = [folder, `${folder}/*`];
    return (thing) => 'sort' in thing && thing.sort === 'path' && forms.some((glob) => fitsGlob(glob, thing.name));
  }
  const [sort = '', ...rest] = pattern.split('/');
  const matches = (name: string) => fitsGlob(rest.join('/'), name);
  return (thing) => {
    if ('sort' in thing) return thing.sort === sort && matches(thing.name);
    const { name, namespace = '' } = thing.metadata;
    const isOfKind = sort === '*' || findResource([thing.resource], sort) !== undefined;
    return isOfKind && matches(rest.length > 1 ? `${namespace}/${name}` : name);
  };
}

function describeObject({
  resource,
  metadata: { name, namespace, deletionTimestamp, finalizers = [] },
}: InventoryObject): string {
  const held = finalizers.length > 0 ? `, with the finalizers ${finalizers.join(', ')}` : '';
  return `${resource.kind.toLowerCase()}/${name}${inNamespace(namespace)} is left${deletionTimestamp ? ', terminating' : ''}${held}`;
}

function describeMark({ sort, node, name, value }: NodeMark): string {
  if (sort === 'cordon') return `cordon/${node} is left: the node is unschedulable`;
  return sort === 'path'
    ? `${name} is left on ${node}`
    : `${sort}/${name} is left on ${node}: ${JSON.stringify(value)}`;
}
