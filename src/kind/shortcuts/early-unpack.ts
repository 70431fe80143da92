import type { World } from '../../base/world.ts';
import { onNode, shell, withSnapshotter } from '../../docker/docker.ts';
import type { ClusterNode } from '../../session/session.ts';

// A node's images are stored packed, and each would be unpacked only when its pod starts, with everything waiting for it.

// The first container whose overlay is unmounted makes the kernel write out all that is pending on the disk, and etcd
// waits behind that. So it is written bit by bit, while the unpacking keeps the CPU busy.
const flushMeanwhile = `
  while sleep 0.3; do sync --file-system /var/lib/containerd; done &>/dev/null &
  trap "kill $! 2>/dev/null || true" EXIT`;

// The list is that of the first call, so an image that is loaded later stays packed.
const unpackSelected = withSnapshotter(`${flushMeanwhile}
  own=/run/kindguard-own-images
  [[ -s $own ]] || ctr --namespace=k8s.io images list >"$own"
  tail --lines=+2 "$own" | grep --extended-regexp "$@" | while read -r _ _ digest _; do
    ctr --namespace=k8s.io snapshots unpack --snapshotter="$snapshotter" "$digest"
  done`);

const controlPlaneImages = 'etcd|kube-apiserver|kube-controller-manager|kube-scheduler';

// Whatever else a node has, but for storage, which no first pod waits for.
const allOthers = ['--invert-match', `^(sha256:|import-|kindguard)|/(${controlPlaneImages}|local-path)`];

/** While kubeadm makes its keys: what the node runs first. */
export async function unpackFirst(world: World, { name, role }: ClusterNode): Promise<void> {
  const selection = role === 'worker' ? allOthers : [`/(${controlPlaneImages}|pause)`];
  await onNode(world, name, shell(unpackSelected, ...selection));
}

/** While the API server gets ready. */
export async function unpackRest(world: World, { name, role }: ClusterNode): Promise<void> {
  if (role === 'control-plane') await onNode(world, name, shell(unpackSelected, ...allOthers));
}
