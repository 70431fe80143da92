import type { V1Deployment, V1Pod, V1Service } from '@kubernetes/client-node';
import { ApiError, type Api } from '../cluster/api.ts';
import { selectorText } from '../cluster/label-selector.ts';
import type { KubeObject, Raw } from '../cluster/objects.ts';
import { pathOf, type ObjectRef } from './object-ref.ts';

export type Pod = Raw<V1Pod>;

export interface ContainerLog {
  container: string;
  text: string;
}

class LogGone extends Error {}

export const listPods = async (api: Api, namespace: string, labelSelector: string, signal: AbortSignal) =>
  (await api.list<Pod>(`/api/v1/namespaces/${namespace}/pods`, { signal, query: { labelSelector } })).items;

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
  return labels ? listPods(api, ref.namespace, labels, signal) : [];
}

/** The log of each container that has run, after that of its previous run if it was restarted. */
export async function readLogs(
  api: Api,
  pod: Pod,
  options: { container?: string; tailLines?: number; signal: AbortSignal },
) {
  const { signal, tailLines } = options;
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const started = [...initContainerStatuses, ...containerStatuses].filter(
    ({ name, state, lastState }) => (options.container ?? name) === name && (!state?.waiting || lastState?.terminated),
  );
  const read = async (container: string, previous: boolean) => {
    const path = `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}/log`;
    const text = await api.text('GET', path, { signal, query: { container, previous, tailLines } });
    // The kubelet has sent its status line before it finds that the log is gone.
    if (/^unable to retrieve container logs for \S+$/.test(text)) throw new LogGone(text);
    return text;
  };
  return Promise.all(
    started.map(async ({ name, state, lastState }): Promise<ContainerLog> => {
      // While a container waits, its "current" log is the previous one.
      const earlier = lastState?.terminated && !state?.waiting ? read(name, true).catch(emptyIfGone) : '';
      return { container: name, text: (await Promise.all([earlier, read(name, false)])).join('') };
    }),
  );
}

/** The kubelet removes old containers when it likes, and then answers 400. Any other failure leaves a log unread. */
function emptyIfGone(error: unknown): string {
  if (error instanceof LogGone || (error instanceof ApiError && error.code === 400)) return '';
  throw error;
}
