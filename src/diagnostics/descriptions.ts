import type { World } from '../base/world.ts';
import { kubectl, type Target } from '../kube/target.ts';
import type { Bundle } from './bundle.ts';

/** By file name. All other kinds are in `objects/`. */
export const describedKinds = {
  nodes: 'nodes',
  pods: 'pods',
  workloads: 'deployments,daemonsets,statefulsets,jobs',
  services: 'services,persistentvolumeclaims',
  webhooks: 'mutatingwebhookconfigurations,validatingwebhookconfigurations',
};

export async function collectDescription(
  world: World,
  target: Target,
  [name, kinds]: [string, string],
  bundle: Bundle,
  withLogs: boolean,
): Promise<void> {
  // Events are in a file of their own, and would cost a request for each object.
  const text = await kubectl(world, target, ['describe', kinds, '--all-namespaces', '--show-events=false']);
  bundle.add(['describe', `${name}.txt`], withLogs ? text : text.replace(terminationMessage, '$1(left out)'), {
    isDescription: true,
  });
}

// It is often the end of the container's log.
const terminationMessage = /(Terminated\n(?: +Reason:.*\n)? +Message: +)[^]*?(?=\n +Exit Code:)/g;
