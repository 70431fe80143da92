import type { ClusterNode } from '../../base/session.ts';
import type { World } from '../../base/world.ts';
import { onNode, shell, withSnapshotter } from '../docker.ts';

// A node's images are stored packed, and each would be unpacked only when its pod starts, with everything waiting for it.

const unpackSelected = withSnapshotter(`
  ctr --namespace=k8s.io images list | tail --lines=+2 | grep --extended-regexp "$@" | while read -r _ _ digest _; do
    ctr --namespace=k8s.io snapshots unpack --snapshotter="$snapshotter" "$digest"
  done`);

const controlPlaneImages = 'etcd|kube-apiserver|kube-controller-manager|kube-scheduler';

/** While kubeadm makes its keys. */
export async function unpackControlPlane(world: World, { name, role }: ClusterNode): Promise<void> {
  if (role === 'control-plane') await onNode(world, name, shell(unpackSelected, `/(${controlPlaneImages}|pause)`));
}

/** While the API server gets ready: whatever else the node has, but for storage, which no first pod waits for. */
export async function unpackNetwork(world: World, { name }: ClusterNode): Promise<void> {
  const others = `^(sha256:|import-|kindguard)|/(${controlPlaneImages}|local-path)`;
  await onNode(world, name, shell(unpackSelected, '--invert-match', others));
}
