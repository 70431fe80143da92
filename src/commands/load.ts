import { findEngineSocket } from '../docker/engine-socket.ts';
import { checkImageSources, loadImages, refuseNameless } from '../docker/node-images.ts';
import { loadThroughRegistry } from '../registry/load.ts';
import { requireSession } from '../session/session.ts';
import type { Command } from './command.ts';

export const run: Command = async (caller, sources, { clusterName }) => {
  const session = requireSession(caller.env, clusterName);
  refuseNameless(sources, 'image');
  const [engineSocket] = await Promise.all([findEngineSocket(caller), checkImageSources(caller, sources, 'image')]);
  const world = { ...caller, engineSocket };
  // A runner shows a phase's own lines only at its end, which is too late for progress.
  const findings = await world.log.phase('Load the images', () =>
    loadImages(world, session.nodes, sources, (image) => loadThroughRegistry(world, session, image)),
  );
  return { findings, session };
};
