import { statSync } from 'node:fs';
import type { Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import type { World } from '../base/world.ts';
import { docker } from '../docker/docker.ts';
import { isArchive } from '../docker/node-images.ts';
import { storedFindings } from '../report/results.ts';
import type { Session } from '../session/session.ts';

// A step cannot tell that it runs beside a build. If the tag that the build will move exists already, from a cache or from
// an earlier job, `load_images` takes that, and the job tests the wrong code without any error.

/** For each image or archive, something that changes with its content. */
export type Stamps = Record<string, string | undefined>;

/** Never throws: what is missing or cannot be asked has no stamp. */
export async function stampImages(world: World, sources: string[]): Promise<Stamps> {
  const stamped = sources.map(async (source) => [source, await stampOf(world, source).catch(() => undefined)] as const);
  return Object.fromEntries(await Promise.all(stamped));
}

async function stampOf(world: World, source: string): Promise<string> {
  if (!isArchive(source))
    return docker(world, ['image', 'inspect', '--format={{.Id}}', '--', source], { within: 5000 });
  const { size, mtimeMs } = statSync(source);
  return `${size} ${mtimeMs}`;
}

/** Warns of those that the start has loaded, that have changed since it began, and that nothing has loaded again. */
export async function findRebuiltImages(world: World, session: Session, before: Stamps): Promise<Finding[]> {
  const loads = storedFindings(session.folder).filter(({ check, outcome }) => check === 'load' && outcome === 'pass');
  const loadedOnce = Object.keys(before).filter(
    (source) => loads.filter(({ subject }) => subject === source).length === 1,
  );
  const message = `it has changed since this action began, so pods may have run the older one. Use "kindguard load" after the build. ${seeManual('a-background-step-misses-an-image-or-a-file')}`;
  return Object.entries(await stampImages(world, loadedOnce))
    .filter(([source, stamp]) => stamp && stamp !== before[source])
    .map(([subject]) => ({ check: 'load_images', subject, outcome: 'warn', message }));
}
