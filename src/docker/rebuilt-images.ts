import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { World } from '../base/world.ts';
import { docker } from './docker.ts';
import { archivedImages, isArchive, readEntries } from './image-archive.ts';

// A step cannot tell that it runs beside a build. If the tag that the build will move exists already, from a cache or from
// an earlier job, `load_images` takes that, and the job tests the wrong code without any error.

/** Where an image was taken from. `content` is a hash of what Docker had under the name. */
export type Origin = { takenAt: number } & ({ file: string } | { image: string; content: string });

/** Nothing if Docker cannot be asked. */
export async function originOf(world: World, source: string): Promise<Origin | undefined> {
  const takenAt = Date.now();
  if (isArchive(source)) return { takenAt, file: resolve(source) };
  const tagged = await inspectTag(world, source).catch(() => undefined);
  return tagged && { takenAt, image: source, content: tagged.content };
}

/** `at` is missing where Docker does not know the time. */
export interface Rebuild {
  at?: number;
}

/** Whether the origin now has another image than the one that was taken from it. Nothing if it is gone. */
export async function findRebuild(world: World, origin: Origin, takenConfig: string): Promise<Rebuild | undefined> {
  try {
    if ('image' in origin) {
      const { content, taggedAt } = await inspectTag(world, origin.image);
      if (content === origin.content) return undefined;
      return taggedAt > origin.takenAt ? { at: taggedAt } : {};
    }
    const { ctimeMs } = statSync(origin.file);
    if (ctimeMs <= origin.takenAt) return undefined;
    const variants = archivedImages(await readEntries(world, origin)).flatMap(({ variants }) => variants);
    return variants.some(({ config }) => config === takenConfig) ? undefined : { at: ctimeMs };
  } catch {
    return undefined;
  }
}

// Not the ID: in Docker's containerd store it covers the attestations, which differ with each build of the same image.
async function inspectTag(world: World, image: string): Promise<{ content: string; taggedAt: number }> {
  const printed = await docker(world, ['image', 'inspect', '--format={{json .}}', '--', image], { within: 10_000 });
  const { RootFS, Config, Created, Metadata } = JSON.parse(printed) as {
    RootFS: unknown;
    Config: unknown;
    Created?: string;
    Metadata?: { LastTagTime?: string };
  };
  return {
    content: hash('sha256', JSON.stringify([RootFS, Config])),
    // With overlay2, `docker load` sets no LastTagTime, and that is how a Buildx container delivers its image.
    taggedAt: Math.max(...[Metadata?.LastTagTime, Created].map((time = '') => Date.parse(time) || 0)),
  };
}
