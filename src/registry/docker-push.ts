import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { runToExit } from '../base/process.ts';
import { uncancellable, type World } from '../base/world.ts';
import { docker } from '../docker/docker.ts';
import { transferTime } from '../docker/host-images.ts';
import { newStagingTag, stagingRepository } from '../docker/staging-tags.ts';
import { imagesOfIndex, type Descriptor, type OciDocument } from '../docker/stored-images.ts';
import { withProgress } from '../docker/transfer-progress.ts';
import { isBackgroundRunning } from '../session/background.ts';
import type { Session } from '../session/session.ts';
import { readDocument, type Destination, type RegistryConnection } from './client.ts';
import type { Image } from './image.ts';
import { forwarderProcess } from './port-forward.ts';

/** A port that kubectl forwards is this machine's, while at the daemon's own `localhost` there may be another registry. */
export const canDockerPush = ({ folder }: Session): boolean => !isBackgroundRunning(folder, forwarderProcess);

/**
 * Only Docker can read single layers from its store, so it is the quickest to send those that the registry lacks.
 * Returns the image as the registry then has it, read over our own connection.
 */
export async function stageWithDocker(
  world: World,
  session: Session,
  registry: RegistryConnection,
  image: string,
): Promise<{ image: Image<Descriptor>; staged: Destination }> {
  const tag = newStagingTag(session.id);
  const staged = `${registry.address}/${stagingRepository}:${tag}`;
  try {
    await docker(world, ['tag', '--', image, staged]);
    await push(world, image, staged);
  } finally {
    await runToExit(uncancellable(world), 'docker', ['image', 'rm', '--no-prune', staged]);
  }
  const document = await readDocument(registry, stagingRepository, tag);
  return { image: await imageIn(registry, document), staged: { repository: stagingRepository, tag } };
}

async function push(world: World, image: string, staged: string): Promise<void> {
  const output = new PassThrough();
  const broken = new AbortController();
  const layers = new Map<string, boolean>();
  createInterface({ input: output }).on('line', (line) => {
    const [, layer, status = ''] = /^([\da-f]{12}): (.*)/.exec(line) ?? [];
    if (layer) layers.set(layer, /^(Pushed|Mounted|(Layer a|A)lready exists)/.test(status));
    // Docker would go on for a minute, and not say why.
    if (status.startsWith('Retrying')) broken.abort(new Error('an upload broke off'));
  });
  const watched = { ...world, signal: AbortSignal.any([world.signal, broken.signal]) };
  await withProgress(
    world,
    () => `${image}: ${[...layers.values()].filter(Boolean).length} of ${layers.size} layers pushed`,
    () => docker(watched, ['push', staged], { output, within: transferTime, env: { DOCKER_CONTENT_TRUST: '0' } }),
  );
}

/** Of an index, the host's platform or else the first, as in Docker's own archives. */
async function imageIn(registry: RegistryConnection, document: OciDocument): Promise<Image<Descriptor>> {
  const { config, layers = [] } = document;
  if (config) {
    const compressionOf = (type = '') => (['gzip', 'zstd'] as const).find((name) => type.endsWith(name));
    return { config, layers: layers.map((layer) => ({ ...layer, compression: compressionOf(layer.mediaType) })) };
  }
  const [chosen] = imagesOfIndex(document);
  if (!chosen) throw new Error('it pushed no image');
  return imageIn(registry, await readDocument(registry, stagingRepository, chosen.digest));
}
