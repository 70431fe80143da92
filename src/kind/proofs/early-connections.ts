import type { World } from '../../base/world.ts';
import { onNode } from '../../docker/docker.ts';

/**
 * CoreDNS may dial the API's Service a moment before kube-proxy has written the rule for it. The kernel then keeps that
 * connection untranslated until it times out. Once the kernel has forgotten it, its next SYN meets the rule.
 */
export async function forgetUnansweredConnections(world: World, node: string): Promise<void> {
  const command = ['conntrack', '--delete', '--proto', 'tcp', '--state', 'SYN_SENT', '--orig-port-dst', '443'];
  // It only saves time, and fails where there is none.
  await onNode(world, node, command, { within: 5000 }).catch(() => undefined);
}
