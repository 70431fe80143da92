import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.ts';
import { seeManual } from '../base/manual.ts';
import { runToExit } from '../base/process.ts';
import { withScratchFolder } from '../base/scratch.ts';
import { uncancellable, type World } from '../base/world.ts';
import { keepProgram } from '../tools/install.ts';
import type { ToolStore } from '../tools/tool-store.ts';
import { docker, sessionLabel } from './docker.ts';
import { isByHash } from './image-name.ts';
import type { Platform } from './platform.ts';

export const transferTime = 10 * 60_000;
const pausesBetweenPulls = [1000, 4000];

/** Nothing if Docker has no such image. Throws when Docker could not be asked. */
export async function platformOfImage(world: World, image: string): Promise<Platform | undefined> {
  const inspect = ['image', 'inspect', '--format={{.Os}}/{{.Architecture}}', '--', image];
  const { code, stdout, stderr } = await runToExit(world, 'docker', inspect);
  if (code !== 0 && !/no such image|invalid reference/i.test(stderr))
    throw new Error(`docker image inspect failed: ${stderr.trim()}`);
  const [os, architecture] = stdout.trim().split('/');
  return code === 0 ? { os, architecture } : undefined;
}

/** `input` is the one that a user would set to take the image from somewhere else. */
export async function pullIfMissing(world: World, image: string, input: string): Promise<void> {
  if (await platformOfImage(world, image)) return;
  world.log.info(`pulling ${image}`);
  for (let attempt = 0; ; attempt++) {
    const { code, stderr } = await runToExit(world, 'docker', ['pull', '--quiet', '--', image], {
      within: transferTime,
    });
    if (code === 0) return;
    const isRateLimit = /toomanyrequests|rate limit/i.test(stderr);
    const pause = pausesBetweenPulls[attempt];
    if (pause === undefined || isRateLimit || /not found|manifest unknown|denied|unauthorized/i.test(stderr)) {
      const remedy = isRateLimit
        ? `That is the registry's rate limit. Log in with "docker login" first, or use a mirror, which keeps the digest: "${input}: YOUR-MIRROR/${pathOf(image)}".`
        : `Check ${input}, and that this machine can reach the registry.`;
      throw new Error(`could not pull ${image}: ${stderr.trim()}\n${remedy} ${seeManual('image-pulls')}`);
    }
    world.log.info(`${stderr.trim()}; trying again`);
    await sleep(pause, undefined, { signal: world.signal });
  }
}

/** What follows the registry's host. Docker Hub keeps its official images under `library/`. */
function pathOf(image: string): string {
  const path = image.replace(/^(localhost|[^/]*[.:][^/]*)\//, '');
  const isOnHub = path === image || image.startsWith('docker.io/');
  return isOnHub && !path.includes('/') ? `library/${path}` : path;
}

/** To a file, or to a stream, which is left open. */
export async function saveImages(world: World, images: string[], to: string | Writable): Promise<void> {
  // To `docker save` alone, a name without a tag means every tag.
  const exact = images.map((image) => (isByHash(image) || /:[^/]+$/.test(image) ? image : `${image}:latest`));
  const [flags, output] = typeof to === 'string' ? [[`--output=${to}`]] : [[], to];
  try {
    await docker(world, ['save', ...flags, '--', ...exact], { output, within: transferTime });
  } catch (error) {
    throw explainFullDisk(error);
  }
}

export const explainFullDisk = (error: unknown): unknown =>
  /no space left on device/i.test(messageOf(error))
    ? new Error(`disk full: ${messageOf(error)}\nFree some space first. ${seeManual('disk-full')}`)
    : error;

/** The image's digest vouches for the file. */
export async function kubectlFromImage(
  world: World,
  store: ToolStore,
  { image, sha256, sessionId }: { image: string; sha256?: string; sessionId: string },
): Promise<string> {
  await pullIfMissing(world, image, 'kubectl_image');
  return withContainer(world, { image, purpose: 'kubectl', sessionId }, (container) =>
    withScratchFolder(world.env, async (folder) => {
      const file = join(folder, 'kubectl');
      await docker(world, ['cp', '--follow-link', `${container}:/bin/kubectl`, file]);
      return keepProgram(store, 'kubectl', file, sha256 ? { sha256, origin: image } : undefined);
    }),
  );
}

/** For reading an image's files. The container is never started. */
export async function withContainer<T>(
  world: World,
  { image, purpose, sessionId }: { image: string; purpose: string; sessionId: string },
  work: (container: string) => Promise<T>,
): Promise<T> {
  const container = `kindguard-${purpose}-${sessionId}`;
  try {
    await docker(world, [
      'create',
      `--name=${container}`,
      `--label=${sessionLabel}=${sessionId}`,
      '--',
      image,
      purpose,
    ]);
    return await work(container);
  } finally {
    await runToExit(uncancellable(world), 'docker', ['rm', '--force', '--volumes', container]);
  }
}
