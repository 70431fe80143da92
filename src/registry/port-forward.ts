import type { World } from '../base/world.ts';
import type { Target } from '../kube/target.ts';
import { keepRunning } from '../session/background.ts';
import type { Session } from '../session/session.ts';
import { nodePorts, registryNamespace, schemesOf, type RegistryPorts } from './layout.ts';

export const forwarderProcess = 'port-forward';

/**
 * For a cluster whose node publishes no registry port. kubectl ends when the pod or one connection breaks, so it loops
 * for as long as the session is there.
 */
export async function forwardPorts(
  world: World,
  session: Session,
  target: Target,
  ports: RegistryPorts,
): Promise<void> {
  await keepRunning(world, session.folder, forwarderProcess, [
    target.kubectl,
    `--kubeconfig=${target.kubeconfig}`,
    `--namespace=${registryNamespace}`,
    'port-forward',
    '--address=127.0.0.1',
    'daemonset/registry',
    ...schemesOf(ports).map((scheme) => `${ports[scheme]}:${nodePorts[scheme]}`),
  ]);
}
