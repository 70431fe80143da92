import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { withScratchFolder } from '../base/scratch.ts';
import { sha256OfFile } from '../base/sha256.ts';
import type { World } from '../base/world.ts';
import { docker } from '../docker/docker.ts';
import { saveImages, transferTime, withContainer } from '../docker/host-images.ts';
import { incompleteImages, readEntries } from '../docker/image-archive.ts';
import { configOf, writeArchive } from './image.ts';
import { importedImage } from './manifests.ts';

/** Writes the image that the registry runs from to an archive, so that no node has to pull it. */
export async function saveRegistryImage(world: World, image: string, sessionId: string, file: string): Promise<void> {
  await saveImages(world, [image], file);
  if (incompleteImages(await readEntries(world, { file })).length === 0) return;
  world.log.info(`Docker saved ${image} without its layers, so its files are taken from a container`);
  await flatten(world, image, sessionId, file);
}

/** One layer with all of the image's files. Docker can still make a container of an image that it cannot save. */
function flatten(world: World, image: string, sessionId: string, file: string): Promise<void> {
  return withScratchFolder(world.env, async (folder) => {
    const content = join(folder, 'layer.tar');
    await withContainer(world, { image, purpose: 'registry', sessionId }, (container) =>
      docker(world, ['export', `--output=${content}`, container], { within: transferTime }),
    );
    const settings = JSON.parse(
      await docker(world, ['image', 'inspect', '--format={{json .Config}}', '--', image]),
    ) as object;
    const layer = { digest: `sha256:${await sha256OfFile(content)}`, size: (await stat(content)).size, content };
    await writeArchive({ config: configOf(layer.digest, settings), layers: [layer] }, `${importedImage}-flat`, file);
  });
}
