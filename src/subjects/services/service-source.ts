import type { V1EndpointSlice, V1Service } from '@kubernetes/client-node';
import type { Raw } from '../../kube/objects.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { factsOf, type Facts } from '../facts.ts';
import { partsOf, subjectOf } from '../trouble.ts';

export interface ServiceState extends Facts {
  selector?: Record<string, string>;
  address?: string;
  isHeadless?: boolean;
  /** For an ExternalName. */
  aliasOf?: string;
  ports: { port: number; target: number | string }[];
  /** It is a LoadBalancer, and has been given no address. */
  awaitsAddress?: boolean;
}

export interface EndpointsState {
  /** The Service's. */
  subject: string;
  ready: number;
  /** The names and numbers that its target ports came to. */
  ports: number[];
}

export const services = explainingSource('services', '/api/v1/services', (service: Raw<V1Service>): ServiceState => {
  const { selector, clusterIP, externalName, ports = [], type } = service.spec ?? {};
  return {
    ...factsOf('Service', service),
    selector,
    address: clusterIP,
    isHeadless: clusterIP === 'None' || undefined,
    aliasOf: externalName,
    ports: ports.map(({ port, targetPort }) => ({ port, target: targetPort ?? port })),
    awaitsAddress: (type === 'LoadBalancer' && !service.status?.loadBalancer?.ingress?.length) || undefined,
  };
});

export const endpoints = explainingSource(
  'endpoints',
  '/apis/discovery.k8s.io/v1/endpointslices',
  // An empty slice has null for both lists.
  ({ metadata, endpoints, ports }: Raw<V1EndpointSlice>): EndpointsState => ({
    subject: subjectOf(metadata.namespace, 'Service', metadata.labels?.['kubernetes.io/service-name'] ?? ''),
    ready: (endpoints ?? []).filter(({ conditions }) => conditions?.ready ?? true).length,
    ports: (ports ?? []).flatMap(({ port }) => port ?? []),
  }),
);

/** The name by which a clue refers to a Service. */
export function hostOf(service: string, port?: number): string {
  const { name, namespace } = partsOf(service);
  return `${name}.${namespace}.svc${port ? `:${port}` : ''}`;
}
