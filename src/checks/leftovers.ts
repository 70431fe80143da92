import { fitsGlob } from '../base/glob.ts';
import { findResource, qualifiedPlural } from '../kube/discovery.ts';
import { inNamespace } from '../kube/object-ref.ts';
import type { Inventory, InventoryObject, NodeMark } from './inventory.ts';
import { derivedIn, isConditionTaint, kubernetesOwn } from './kubernetes-own.ts';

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

function leftObjects(before: Inventory, now: Inventory, isExcepted: (thing: Thing) => boolean): InventoryObject[] {
  const earlier = new Map(before.objects.map((each) => [keyOf(each), each]));
  const isKubernetesOwn = kubernetesOwn(now.objects);
  const isDerived = derivedIn(now.objects);
  const isNew = (each: InventoryObject) => {
    const then = earlier.get(keyOf(each));
    // One that was there before is left too, if its deletion has since got stuck.
    return !then || (isStuck(each) && !then.metadata.deletionTimestamp);
  };
  return now.objects.filter(
    (each) => isNew(each) && !isExcepted(each) && !isKubernetesOwn(each) && (isStuck(each) || !isDerived(each)),
  );
}

const isStuck = ({ metadata }: InventoryObject): boolean =>
  Boolean(metadata.deletionTimestamp && metadata.finalizers?.length);

function leftMarks(before: Inventory, now: Inventory, isExcepted: (thing: Thing) => boolean): NodeMark[] {
  const identity = ({ sort, node, name, value }: NodeMark) => JSON.stringify([sort, node, name, value]);
  const earlier = new Set(before.marks.map(identity));
  const left = now.marks.filter((each) => !earlier.has(identity(each)) && !isConditionTaint(each));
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
