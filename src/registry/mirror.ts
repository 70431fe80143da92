import { InputError } from '../base/errors.ts';
import { forEach, together } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { pullableName, type ImageName } from '../docker/image-name.ts';
import type { Session } from '../session/session.ts';
import type { Destination } from './client.ts';
import { addMirror } from './mirror-hosts.ts';
import { isInRegistry, mirrorPrefix, placeOf } from './names.ts';

/** The name as a node asks for it. */
export function publicName(image: string): Required<ImageName> {
  const name = pullableName(image);
  if (name) return name;
  const message = `"${image}" is no name that a node could ask a mirror for. Give the image one with "docker tag", such as ghcr.io/team/app:dev.`;
  throw new InputError({ subject: 'image', message });
}

/** Makes a node that pulls the name get it from the registry. `put` stores the image there. */
export async function serveAs(
  world: World,
  session: Session,
  name: Required<ImageName>,
  put: (world: World, to: Destination) => Promise<void>,
): Promise<void> {
  // One of the registry's own names needs no mirror, which would only hide a later push.
  const nodes = isInRegistry(session, name) ? [] : session.nodes;
  const mirror = { host: name.host, prefix: mirrorPrefix(name.host) };
  await together(world, [
    (world) => put(world, placeOf(session, name)),
    (world) => forEach(world, nodes, (world, node) => addMirror(world, session, node.name, mirror)),
  ]);
}
