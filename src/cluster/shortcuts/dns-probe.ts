import type { ClusterNode } from '../../base/session.ts';
import type { World } from '../../base/world.ts';
import { onNode, shell } from '../docker.ts';

/** CoreDNS is probed every ten seconds, and its first probe often comes just too early. */
export async function quickenDnsProbe(world: World, { name, role }: ClusterNode): Promise<void> {
  if (role === 'worker') return;
  const patch = {
    spec: {
      template: {
        spec: { containers: [{ name: 'coredns', readinessProbe: { periodSeconds: 1, failureThreshold: 30 } }] },
      },
    },
  };
  // Written elsewhere first: kubeadm fails on half a patch, and on a file that goes away while it lists the folder.
  await onNode(
    world,
    name,
    shell('printf %s "$1" >/.patch; mv /.patch /kind/corednsdeployment.json', JSON.stringify(patch)),
  );
}
