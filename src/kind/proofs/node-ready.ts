import type { V1Node } from '@kubernetes/client-node';
import type { Raw } from '../../kube/objects.ts';

const startupTaints = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];

/** Why the scheduler would not put a pod on the node yet, if there is a reason. */
export function whyNotReady(name: string, node: Raw<V1Node> | undefined): string | undefined {
  if (!node) return `${name} has not joined the cluster`;
  const ready = node.status?.conditions?.find(({ type }) => type === 'Ready');
  if (ready?.status !== 'True') {
    return `${name} is not Ready: ${[ready?.reason, ready?.message].filter(Boolean).join(': ') || 'it reports no status'}`;
  }
  const taint = node.spec?.taints?.find(({ key }) => startupTaints.includes(key));
  return taint && `${name} still has the taint ${taint.key}`;
}
