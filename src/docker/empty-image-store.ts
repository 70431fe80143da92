import type { World } from '../base/world.ts';
import type { Container } from './containers.ts';
import { onNode, shell } from './docker.ts';

// A mount at, above or below the store is the user's, and its files are on the host.
const emptyUnlessMounted = `
  store=/var/lib/containerd
  [[ $(findmnt --noheadings --output TARGET --target $store) == /var ]] || exit 0
  ! grep --quiet " $store/" /proc/self/mountinfo || exit 0
  find $store -type f -print0 | xargs --null --max-procs=8 --max-args=200 rm --force`;

/**
 * For nodes that are about to be removed. Docker deletes one volume after another, a file at a time, and a node's
 * images are most of its volume. Never throws: whatever stays goes with the volume.
 */
export async function emptyImageStores(world: World, containers: Container[]): Promise<void> {
  const nodes = containers.filter(({ running, hasVarVolume }) => running && hasVarVolume);
  await Promise.allSettled(nodes.map(({ id }) => onNode(world, id, shell(emptyUnlessMounted), { within: 5000 })));
}
