import { checkImageSources, refuseNameless } from '../docker/node-images.ts';
import { loadImages } from '../registry/load.ts';
import { requireSession } from '../session/session.ts';
import type { Command } from './command.ts';

export const run: Command = async (world, sources, { clusterName }) => {
  const session = requireSession(world.env, clusterName);
  refuseNameless(sources, 'image');
  await checkImageSources(world, sources, 'image');
  // A runner shows a phase's own lines only at its end, which is too late for progress.
  const findings = await world.log.phase('Load the images', () => loadImages(world, session, sources));
  return { findings, session };
};
