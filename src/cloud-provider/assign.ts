import type { V1EndpointSlice, V1Service } from '@kubernetes/client-node';
import type { Raw } from '../kube/objects.ts';
import { addressesOf, contains, familyOf } from './blocks.ts';

export type Service = Raw<V1Service>;
export type EndpointSlice = Raw<V1EndpointSlice>;

export interface Assignment {
  service: Service;
  /** One for each of its IP families, as far as there is one. */
  addresses: string[];
}

export const publishedAddresses = ({ status }: Service): string[] =>
  (status?.loadBalancer?.ingress ?? []).map(({ ip }) => ip ?? '');

/** One with a class is another controller's, and so is one to which another has given an address. */
export const isOurs = (service: Service, blocks: string[]): boolean =>
  service.spec?.type === 'LoadBalancer' &&
  !service.spec.loadBalancerClass &&
  publishedAddresses(service).every((address) => address && blocks.some((block) => contains(block, address)));

/** A Service's status is the only record of its address, so it keeps it whoever asks, and whenever. */
export function assign(services: Service[], blocks: string[]): Assignment[] {
  const ours = services.filter((service) => isOurs(service, blocks));
  const owners = new Map(
    ours.flatMap((service) => publishedAddresses(service).map((each) => [each, service] as const)),
  );
  const all = blocks.flatMap(addressesOf);
  return ours.map((service) => ({
    service,
    addresses: (service.spec?.ipFamilies ?? blocks.slice(0, 1).map(familyOf)).flatMap((family) => {
      const ownedBy = (owner?: Service) => all.find((each) => owners.get(each) === owner && familyOf(each) === family);
      const address = ownedBy(service) ?? ownedBy(undefined);
      if (address) owners.set(address, service);
      return address ?? [];
    }),
  }));
}

export const isLocal = ({ spec }: Service): boolean => spec?.externalTrafficPolicy === 'Local';

/**
 * The node that answers for the Service's address. With the policy `Local`, kube-proxy drops what arrives at a node
 * that has none of its pods. A move breaks open connections, so the address stays where it is while that works.
 */
export function holderOf(
  service: Service,
  slices: EndpointSlice[],
  nodes: string[],
  current?: string,
): string | undefined {
  const { namespace, name } = service.metadata;
  const ready = (isLocal(service) ? slices : [])
    .filter(({ metadata }) => metadata.namespace === namespace)
    .filter(({ metadata }) => metadata.labels?.['kubernetes.io/service-name'] === name)
    .flatMap(({ endpoints }) => (endpoints as typeof endpoints | null) ?? [])
    .filter(({ conditions }) => conditions?.ready !== false)
    .map(({ nodeName }) => nodeName);
  const candidates = current ? [current, ...nodes] : nodes;
  return candidates.find((node) => ready.includes(node)) ?? candidates[0];
}
