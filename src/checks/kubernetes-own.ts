import { qualifiedPlural } from '../kube/discovery.ts';
import { qualifiedName } from '../kube/objects.ts';
import type { InventoryObject, NodeMark } from './inventory.ts';

type Test = (object: InventoryObject) => boolean;

/** What Kubernetes' own controllers make for an owner, and replace as they like. */
const madeFor: Record<string, string[] | undefined> = {
  'deployments.apps': ['replicasets.apps'],
  'replicasets.apps': ['pods'],
  replicationcontrollers: ['pods'],
  'daemonsets.apps': ['pods', 'controllerrevisions.apps'],
  'statefulsets.apps': ['pods', 'controllerrevisions.apps'],
  'cronjobs.batch': ['jobs.batch'],
  'jobs.batch': ['pods'],
  services: ['endpointslices.discovery.k8s.io'],
  endpoints: ['endpointslices.discovery.k8s.io'],
};

const pluralOf = ({ resource }: InventoryObject): string => qualifiedPlural(resource);

/** Whether an object was made for one of these, which stands for it. */
export function derivedIn(objects: InventoryObject[]): Test {
  const pluralByUid = new Map(objects.map((each) => [each.metadata.uid, pluralOf(each)]));
  const services = namesOf(objects, 'services');
  return (object) => {
    const { ownerReferences = [], namespace, name } = object.metadata;
    if (pluralOf(object) === 'endpoints') return services.has(`${namespace}/${name}`);
    return ownerReferences.some(
      ({ uid, controller }) => controller && madeFor[pluralByUid.get(uid) ?? '']?.includes(pluralOf(object)),
    );
  };
}

/** Whether an object is one that this cluster makes for itself, at a moment of its own choosing. */
export function kubernetesOwn(objects: InventoryObject[]): Test {
  const nodes = namesOf(objects, 'nodes');
  // The API server binds a role to the account of each of its version's controllers.
  const controllers = new Set(
    objects
      .filter(({ metadata }) => metadata.labels?.['kubernetes.io/bootstrapping'] === 'rbac-defaults')
      .map(({ metadata }) => metadata.name),
  );
  return (object) => {
    const { name, namespace, labels = {}, ownerReferences = [] } = object.metadata;
    const isSystem = namespace === 'kube-system';
    switch (pluralOf(object)) {
      case 'configmaps':
        return name === 'kube-root-ca.crt';
      case 'serviceaccounts':
        return name === 'default' || (isSystem && controllers.has(`system:controller:${name}`));
      case 'leases.coordination.k8s.io':
        if (!isSystem) return namespace === 'kube-node-lease' && nodes.has(name);
        return (
          ['kube-controller-manager', 'kube-scheduler'].includes(name) ||
          labels['apiserver.kubernetes.io/identity'] === 'kube-apiserver'
        );
      case 'pods': {
        const node = /^(?:etcd|kube-(?:apiserver|controller-manager|scheduler))-(.+)/.exec(name)?.[1];
        return isSystem && ownerReferences.some((owner) => owner.kind === 'Node' && owner.name === node);
      }
      case 'certificatesigningrequests.certificates.k8s.io':
        return object.managers?.some((manager) => ['kubelet', 'kubeadm'].includes(manager)) ?? false;
      case 'ipaddresses.networking.k8s.io':
        return labels['ipaddress.kubernetes.io/managed-by'] === 'ipallocator.k8s.io';
      default:
        return false;
    }
  };
}

/** These follow a node's conditions and its cordon. */
export const isConditionTaint = ({ sort, name }: NodeMark): boolean =>
  sort === 'taint' &&
  /^node\.kubernetes\.io\/(?:not-ready|unreachable|unschedulable|(?:memory|disk|pid)-pressure|network-unavailable)$/.test(
    name,
  );

const namesOf = (objects: InventoryObject[], plural: string): Set<string> =>
  new Set(objects.filter((each) => pluralOf(each) === plural).map(qualifiedName));
