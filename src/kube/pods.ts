import type { V1ContainerStatus, V1Deployment, V1Pod, V1Service } from '@kubernetes/client-node';
import type { Api } from './api.ts';
import { selectorText } from './label-selector.ts';
import { pathOf, type ObjectRef } from './object-ref.ts';
import type { Json, KubeObject, Raw } from './objects.ts';

export type Pod = Raw<V1Pod>;
export type ContainerStatus = Json<V1ContainerStatus>;

export const podsPath = (namespace?: string): string => `/api/v1/${namespace ? `namespaces/${namespace}/` : ''}pods`;

/** Without a namespace, of all namespaces. */
export async function listPods(
  api: Api,
  { namespace, selector }: { namespace?: string; selector?: string },
  signal: AbortSignal,
): Promise<Pod[]> {
  return (await api.list<Pod>(podsPath(namespace), { signal, query: { labelSelector: selector } })).items;
}

/** The pod itself, or the pods that a workload or a Service selects. Undefined if the object does not exist. */
export async function podsOf(api: Api, ref: ObjectRef, signal: AbortSignal): Promise<Pod[] | undefined> {
  const object = await api.find<KubeObject>(pathOf(ref), { signal });
  if (!object) return undefined;
  if (ref.resource.kind === 'Pod') return [object];
  if (!ref.namespace) return [];
  const labels = selectorText(
    ref.resource.kind === 'Service'
      ? { matchLabels: (object as Raw<V1Service>).spec?.selector }
      : (object as Raw<V1Deployment>).spec?.selector,
  );
  return labels ? listPods(api, { namespace: ref.namespace, selector: labels }, signal) : [];
}

/** In the order in which they start. Ephemeral containers are a debugger's, and no part of the pod's own work. */
export const containerStatuses = ({ status }: Pod): ContainerStatus[] => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

export const isPodReady = (pod: Pod): boolean =>
  pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;

/** A static pod has another uid on its node than its mirror has in the API. */
export const kubeletUid = ({ metadata }: KubeObject): string | undefined =>
  metadata.annotations?.['kubernetes.io/config.mirror'] ?? metadata.uid;
