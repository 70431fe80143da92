import type { ClusterNode } from '../../base/session.ts';
import type { World } from '../../base/world.ts';
import { onNode, shell, withSnapshotter } from '../docker.ts';

/** A node's images are stored packed. These would be unpacked only once it has joined, with everything waiting for them. */
export async function unpackNetworkImages(world: World, { name, role }: ClusterNode): Promise<void> {
  // kubeadm needs the control plane's own images at once, so unpacking them here would only do that twice.
  const startsAtOnce = `etcd|kube-apiserver|kube-controller-manager|kube-scheduler${role === 'worker' ? '' : '|pause'}`;
  const notNeeded = `^(sha256:|import-|kindguard)|/(${startsAtOnce}|local-path-helper)`;
  const script = `
    ctr --namespace=k8s.io images list | tail --lines=+2 | grep --extended-regexp --invert-match "$1" | while read -r _ _ digest _; do
      ctr --namespace=k8s.io snapshots unpack --snapshotter="$snapshotter" "$digest"
    done`;
  await onNode(world, name, shell(withSnapshotter(script), notNeeded));
}
