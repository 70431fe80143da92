import { InputError } from '../base/errors.ts';
import { forEach } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { isByHash, parseImageName, qualified, type ImageName } from '../docker/image-name.ts';
import { forgetOlderImage } from '../docker/node-store.ts';
import type { Session } from '../session/session.ts';
import { mount, type RegistryConnection } from './client.ts';
import type { Descriptor, Image } from './image.ts';
import { addMirror } from './mirror-hosts.ts';

export interface Mirrored {
  name: Required<ImageName>;
  image: Image<Descriptor>;
  /** Where the registry has it already. */
  repository: string;
}

/** The name as a node asks for it. */
export function publicName(image: string): Required<ImageName> {
  const name = isByHash(image) ? undefined : qualified(parseImageName(image));
  if (name && /^([a-z\d]([a-z\d.-]*[a-z\d])?|\[[\da-f:]+\])(:\d+)?$/i.test(name.host)) return name;
  const message = `"${image}" is no name that a node could ask a mirror for. Give the image one with "docker tag", such as ghcr.io/team/app:dev.`;
  throw new InputError({ subject: 'image', message });
}

/**
 * Each host has a part of the registry to itself, which the nodes ask first. So it shadows the mirrored tags alone, and
 * whatever else is pushed or pulled is as it was.
 */
export async function mirrorImage(
  world: World,
  session: Session,
  registry: RegistryConnection,
  { name: { host, repository, tag }, image, repository: from }: Mirrored,
): Promise<void> {
  const prefix = `kindguard/mirror/${host
    .toLowerCase()
    .match(/[a-z\d.-]+/g)
    ?.join('_')}`;
  await mount(registry, { repository: `${prefix}/${repository}`, tag }, image, from);
  await forEach(world, session.nodes, async (world, node) => {
    await addMirror(world, session, node.name, { host, prefix, isAtSamePath: from === repository });
    await forgetOlderImage(world, node.name, `${host}/${repository}:${tag}`, image.config.digest);
  });
}
