import type { Api } from '../../kube/api.ts';

/**
 * Makes the kubelet try a pod's readiness probe now, which it does after each change of a pod that is not ready. CoreDNS
 * may fail its first probe while it lists the Services, and the next is ten seconds later. Calls within a second count as one.
 */
export async function probeNow(api: Api, signal: AbortSignal, namespace: string, pod: string): Promise<void> {
  const body = { metadata: { annotations: { 'kindguard/probed': String(Math.floor(Date.now() / 1000)) } } };
  // It only saves time.
  await api.patch('merge', `/api/v1/namespaces/${namespace}/pods/${pod}`, { signal, body }).catch(() => undefined);
}
