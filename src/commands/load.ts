import { inPhase } from '../base/world.ts';
import { checkImageSources, loadImages, refuseNameless } from '../docker/node-images.ts';
import { requireSession } from '../session/session.ts';
import type { Command } from './command.ts';

export const run: Command = async (world, sources, { clusterName }) => {
  const session = requireSession(world.env, clusterName);
  refuseNameless(sources, 'image');
  await checkImageSources(world, sources, 'image');
  return { findings: await inPhase(world, 'Load the images', (world) => loadImages(world, session.nodes, sources)) };
};
