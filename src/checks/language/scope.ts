import type { ClusterNode, RegistryAddresses } from '../../session/session.ts';

/** What `${{ }}` and CEL can read. A name whose value could not be had holds the error that says why. */
export type Scope = Map<string, unknown>;

/** The names that every file has, with their fields where those are fixed. */
export const builtInNames = {
  env: undefined,
  nodes: ['worker', 'controlPlane', 'control-plane', 'workers', 'controlPlanes', 'all'],
  registry: ['address', 'service', 'tls', 'tlsService', 'ca'],
};

export function readName(scope: Scope, name: string): unknown {
  const value = scope.get(name);
  if (value instanceof Error) throw value;
  return value;
}

export function nodeNames(nodes: ClusterNode[]): Record<string, string | string[] | undefined> {
  const named = (role?: string) => nodes.flatMap((node) => (!role || node.role === role ? node.name : [])).sort();
  const [workers, controlPlanes] = [named('worker'), named('control-plane')];
  const controlPlane = controlPlanes[0];
  return { worker: workers[0], controlPlane, 'control-plane': controlPlane, workers, controlPlanes, all: named() };
}

export const registryNames = ({ http, tls }: RegistryAddresses = {}): Record<string, string | undefined> => ({
  address: http?.address,
  service: http?.service,
  tls: tls?.address,
  tlsService: tls?.service,
  ca: tls?.ca,
});
