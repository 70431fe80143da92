import { basename } from 'node:path';
import { isArchive } from '../docker/image-archive.ts';
import { checkImageSources } from '../docker/node-images.ts';
import { pushImage } from '../registry/push.ts';
import { requireSession } from '../session/session.ts';
import type { Command } from './command.ts';

export const run: Command<{ tls?: boolean; mirror?: boolean }> = async (
  world,
  [image = ''],
  { clusterName, tls, mirror },
) => {
  const session = requireSession(world.env, clusterName);
  await checkImageSources(world, [image], 'image');
  const { ref, digest } = await pushImage(world, session, {
    tls: tls ?? (!session.registry?.http && Boolean(session.registry?.tls)),
    mirror,
    ...(isArchive(image)
      ? { name: basename(image).replace(/\.(tar|tar\.gz|tgz)$/, ''), source: { archive: image } }
      : { name: image, source: { local: image } }),
  });
  const reference = `${ref.replace(/:[^:]+$/, '')}@${digest}`;
  return {
    findings: [{ check: 'push', subject: image, outcome: 'pass', message: reference }],
    printed: `${reference}\n`,
  };
};
