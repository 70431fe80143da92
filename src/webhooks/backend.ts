import type { AdmissionregistrationV1ServiceReference, V1EndpointSlice, V1Service } from '@kubernetes/client-node';
import type { Api } from '../kube/api.ts';
import { selects } from '../kube/label-selector.ts';
import { qualifiedName, type Json, type Raw } from '../kube/objects.ts';
import { readRollout, rolloutProblem, workloadKinds, type Rollout, type Workload } from '../kube/rollout.ts';
import { Unproven } from './unproven.ts';

export type ServiceRef = Json<AdmissionregistrationV1ServiceReference>;

/** What stands behind a webhook's Service. */
export interface Backend {
  service: Raw<V1Service> | undefined;
  slices: Raw<V1EndpointSlice>[];
  rollouts: Rollout[];
}

export interface Address {
  /** For messages, such as `Service apps/hook`. */
  label: string;
  host: string;
  port: number;
}

export async function readBackend(api: Api, { namespace, name }: ServiceRef, signal: AbortSignal): Promise<Backend> {
  const service = await api.find<Raw<V1Service>>(`/api/v1/namespaces/${namespace}/services/${name}`, { signal });
  const selector = service?.spec?.selector;
  const rollouts = selector ? await readRollouts(api, namespace, selector, signal) : [];
  const { items: slices } = await api.list<Raw<V1EndpointSlice>>(
    `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`,
    { signal, query: { labelSelector: `kubernetes.io/service-name=${name}` } },
  );
  return { service, slices, rollouts };
}

/** The addresses that must take a handshake. Throws unless the proofs of rollout and endpoint hold. */
export function judgeBackend({ service, slices, rollouts }: Backend, ref: ServiceRef): Address[] {
  const label = `Service ${ref.namespace}/${ref.name}`;
  const port = ref.port ?? 443;
  if (!service) throw new Unproven('endpoint', `${label} does not exist`);
  const { externalName, clusterIP, ports = [], ipFamilies = [] } = service.spec ?? {};
  if (externalName) return [{ label, host: externalName, port }];

  for (const rollout of rollouts) {
    const problem = rolloutProblem(rollout);
    const { workload } = rollout;
    if (problem) throw new Unproven('rollout', `${workload.kind} ${qualifiedName(workload)}: ${problem}`);
  }

  const servicePort = ports.find((each) => each.port === port && each.protocol !== 'UDP');
  if (!servicePort) {
    throw new Unproven('endpoint', `${label} has no port ${port}, only ${ports.map((each) => each.port).join(', ')}`);
  }
  if (!clusterIP || clusterIP === 'None') {
    throw new Unproven('endpoint', `${label} is headless, and the API server needs a cluster IP`);
  }
  const endpoints = slices
    .filter(({ addressType }) => addressType === (ipFamilies[0] ?? 'IPv4'))
    .flatMap((slice) => endpointsOf(slice, servicePort.name ?? ''));
  const old = endpoints.find(({ terminating }) => terminating);
  if (old) throw new Unproven('rollout', `the old ${old.address.label} is still behind ${label}`);
  const ready = endpoints.filter((endpoint) => endpoint.ready).map(({ address }) => address);
  if (ready.length === 0) throw new Unproven('endpoint', `${label} has no ready endpoint for port ${port}`);

  // The Service leads to one replica, and the API server's next connection may lead to another.
  return [{ label, host: clusterIP, port }, ...(ready.length > 1 ? ready : [])];
}

async function readRollouts(api: Api, namespace: string, matchLabels: Record<string, string>, signal: AbortSignal) {
  const byKind = workloadKinds.map(async (kind) => {
    const path = `/apis/apps/v1/namespaces/${namespace}/${kind.toLowerCase()}s`;
    const { items } = await api.list<Workload>(path, { signal });
    const serving = items.filter(({ spec }) => selects({ matchLabels }, spec?.template.metadata?.labels));
    return Promise.all(serving.map(({ metadata: { name } }) => readRollout(api, { kind, namespace, name }, signal)));
  });
  return (await Promise.all(byKind)).flat().filter((rollout) => rollout !== undefined);
}

function endpointsOf(slice: Raw<V1EndpointSlice>, portName: string) {
  // An empty slice has null for both lists.
  const port = slice.ports?.find(({ name = '' }) => name === portName)?.port;
  if (port === undefined) return [];
  return (slice.endpoints ?? []).map(({ addresses: [host = ''], conditions, targetRef }) => ({
    address: { label: targetRef?.name ? `pod ${targetRef.name}` : 'endpoint', host, port },
    ready: conditions?.ready ?? true,
    terminating: conditions?.terminating ?? false,
  }));
}
