import { randomBytes } from 'node:crypto';
import type { World } from '../base/world.ts';
import { docker } from './docker.ts';

/** Docker pushes here, so that no tag of the user's is touched, in Docker or in the registry. */
export const stagingRepository = 'kindguard/staging';

/** A tag takes no label, so its text says whose it is. */
export const newStagingTag = (sessionId: string): string => `${sessionId}-${randomBytes(4).toString('hex')}`;

/** For those that a process left when it was killed in the middle of a push. */
export async function removeStagingTags(world: World, sessionId: string): Promise<void> {
  const filter = `--filter=reference=*/${stagingRepository}:${sessionId}-*`;
  const listed = await docker(world, ['image', 'ls', '--format={{.Repository}}:{{.Tag}}', filter]);
  const tags = listed.split('\n').filter(Boolean);
  if (tags.length > 0) await docker(world, ['image', 'rm', '--no-prune', ...tags]);
}
