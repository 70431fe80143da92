import type { RegistryAddresses } from '../session/session.ts';

export type Scheme = 'http' | 'tls';

/** The port that each of the registry's faces has on the host, and in its Service. One that is left out is off. */
export type RegistryPorts = Partial<Record<Scheme, number>>;

/** Everything that the registry's names follow from. */
export interface RegistryLayout {
  ports: RegistryPorts;
  /** A further name that nodes pull from. */
  alias: string;
  /** The node that it runs on. */
  node: string;
  domain: string;
}

export const registryNamespace = 'kindguard';

export const serviceNames: Record<Scheme, string> = { http: 'registry', tls: 'registry-tls' };

/** On the node itself: below the ranges of NodePorts and of outgoing connections, and clear of what workloads use. */
export const nodePorts: Record<Scheme, number> = { http: 25_000, tls: 25_443 };

/** Where the nodes reach the registry that runs on this one. */
export const nodeAddress = (node: string, scheme: Scheme): string =>
  `${scheme === 'tls' ? 'https' : 'http'}://${node}:${nodePorts[scheme]}`;

export const schemesOf = (ports: RegistryPorts): Scheme[] =>
  (['http', 'tls'] as const).filter((scheme) => scheme in ports);

export const serviceHost = (scheme: Scheme, domain: string): string =>
  `${serviceNames[scheme]}.${registryNamespace}.svc.${domain}`;

/** Each `HOST:PORT` that an image's name may start with. */
export const pullNames = ({ ports, alias, domain }: RegistryLayout, scheme: Scheme): string[] =>
  ['localhost', alias, serviceHost(scheme, domain)].map((host) => `${host}:${ports[scheme]}`);

export function addressesOf({ ports, domain }: RegistryLayout, caFile: string): RegistryAddresses {
  const endpoint = (scheme: Scheme) => ({
    address: `localhost:${ports[scheme]}`,
    service: `${serviceHost(scheme, domain)}:${ports[scheme]}`,
  });
  return {
    http: ports.http ? endpoint('http') : undefined,
    tls: ports.tls ? { ...endpoint('tls'), ca: caFile } : undefined,
  };
}

/** For kind's `extraPortMappings`. */
export const portMappings = (ports: RegistryPorts) =>
  schemesOf(ports).map((scheme) => ({
    containerPort: nodePorts[scheme],
    hostPort: ports[scheme],
    listenAddress: '127.0.0.1',
  }));
