import type * as k8s from '@kubernetes/client-node';
import { Age, columnsOf, count, firstThree, labelsText, listed, none, selectorCell, unset } from './columns.ts';
import type { Columns } from './columns.ts';

interface Balanced {
  status?: { loadBalancer?: { ingress?: { ip?: string; hostname?: string }[] } };
}

const balancersOf = ({ status }: Balanced): string[] =>
  [...new Set(status?.loadBalancer?.ingress?.flatMap(({ ip, hostname }) => ip ?? hostname ?? []))].sort();

export const networkColumns: Record<string, Columns> = {
  services: columnsOf<k8s.V1Service>({
    Type: ({ spec }) => spec?.type,
    'Cluster-IP': ({ spec }) => spec?.clusterIP || none,
    'External-IP'(service) {
      const { type, externalName, externalIPs = [] } = service.spec ?? {};
      if (type === 'LoadBalancer') return listed([...balancersOf(service), ...externalIPs], '<pending>');
      return type === 'ExternalName' ? externalName : listed(externalIPs, none);
    },
    'Port(s)': ({ spec }) =>
      listed(
        spec?.ports?.map(
          ({ port, nodePort, protocol = 'TCP' }) => `${port}${nodePort ? `:${nodePort}` : ''}/${protocol}`,
        ),
        none,
      ),
    Age,
    '+Selector': ({ spec }) => labelsText(spec?.selector),
  }),
  endpoints: columnsOf<k8s.V1Endpoints>({
    Endpoints({ subsets = [] }) {
      const all = subsets.flatMap(({ addresses = [], ports }) => {
        const ips = addresses.map(({ ip = '' }) => ip);
        return ports?.flatMap(({ port }) => ips.map((ip) => `${ip.includes(':') ? `[${ip}]` : ip}:${port}`)) ?? ips;
      });
      return firstThree(all, subsets.length > 0 ? '' : none);
    },
    Age,
  }),
  'endpointslices.discovery.k8s.io': columnsOf<k8s.V1EndpointSlice>({
    AddressType: ({ addressType }) => addressType,
    // The server gives null for these two where they are empty.
    Ports: ({ ports }) => firstThree(ports?.map(({ port, name }) => port ?? name ?? '*') ?? [], unset),
    Endpoints: ({ endpoints }) => firstThree(endpoints?.flatMap(({ addresses = [] }) => addresses) ?? [], unset),
    Age,
  }),
  'ingresses.networking.k8s.io': columnsOf<k8s.V1Ingress>({
    Class: ({ spec }) => spec?.ingressClassName ?? none,
    Hosts: ({ spec }) => firstThree(spec?.rules?.flatMap(({ host }) => host ?? []) ?? [], '*'),
    Address: (ingress) => listed(balancersOf(ingress)),
    Ports: ({ spec }) => (count(spec?.tls) > 0 ? '80, 443' : '80'),
    Age,
  }),
  'ingressclasses.networking.k8s.io': columnsOf<k8s.V1IngressClass>({
    Controller: ({ spec }) => spec?.controller,
    Parameters({ spec }) {
      const { kind, apiGroup, name } = spec?.parameters ?? {};
      return kind ? `${kind}${apiGroup ? `.${apiGroup}` : ''}/${name}` : none;
    },
    Age,
  }),
  'networkpolicies.networking.k8s.io': columnsOf<k8s.V1NetworkPolicy>({
    'Pod-Selector': ({ spec }) => selectorCell(spec?.podSelector),
    Age,
  }),
  'servicecidrs.networking.k8s.io': columnsOf<k8s.V1ServiceCIDR>({ CIDRs: ({ spec }) => listed(spec?.cidrs), Age }),
  'ipaddresses.networking.k8s.io': columnsOf<k8s.V1IPAddress>({
    ParentRef({ spec }) {
      const { resource, group, namespace, name } = spec?.parentRef ?? {};
      return [group ? `${resource}.${group}` : resource, namespace, name].filter(Boolean).join('/');
    },
  }),
};
