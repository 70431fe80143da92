import { messageOf } from '../../src/base/errors.ts';
import { isOlderKind, newestOfEachMinor } from '../../src/tools/node-pins.ts';
import type { Pins } from '../../src/tools/pins.ts';
import { platforms, type ToolName } from '../../src/tools/upstream.ts';
import type { Upstream } from './upstream.ts';

const tools = ['kind', 'kubectl'] as const;

/** Older versions keep their entries, for workflows that ask for them. The current ones come first. */
export async function refreshed(pins: Pins, upstream: Upstream): Promise<Pins> {
  const nodeImages = { [pins.kind]: await upstream.nodeImages(pins.kind) };
  const sha256: Pins['sha256'] = {};
  for (const tool of tools) {
    const hashes = platforms.map(async (platform) => [platform, await upstream.sha256(tool, pins[tool], platform)]);
    sha256[`${tool} ${pins[tool]}`] = Object.fromEntries(await Promise.all(hashes)) as Record<string, string>;
  }
  return {
    ...pins,
    nodeImages: { ...nodeImages, ...pins.nodeImages, ...nodeImages },
    sha256: { ...sha256, ...pins.sha256, ...sha256 },
  };
}

/** Where the versions and the rest of the file disagree. It needs no network. */
export function inconsistencies(pins: Pins): string[] {
  const hashes = Object.values(pins.sha256).flatMap((byPlatform) => Object.values(byPlatform));
  const images = [pins.registryImage, ...Object.values(pins.nodeImages).flat()];
  const kinds = Object.keys(pins.nodeImages);
  // kubernetes_version can pick any kind that has images.
  const picked = new Set([...[pins.kind, ...kinds].map((version) => `kind ${version}`), `kubectl ${pins.kubectl}`]);
  return [
    ...[...picked].flatMap((what) =>
      platforms
        .filter((platform) => !/^[\da-f]{64}$/.test(pins.sha256[what]?.[platform] ?? ''))
        .map((platform) => `${what} has no hash for ${platform}`),
    ),
    ...kinds
      .filter((version, index) => isOlderKind(kinds[index - 1] ?? version, version))
      .map((version) => `the node images for kind ${version} come after those of an older one`),
    ...hashes.filter((hash, index) => hashes.indexOf(hash) < index).map((hash) => `two files have the hash ${hash}`),
    ...(kinds[0] === pins.kind ? [] : [`the first node images are not for kind ${pins.kind}`]),
    ...images.filter((image) => !/:[\w.]+@sha256:[\da-f]{64}$/.test(image)).map((image) => `${image} has no digest`),
  ].map((problem) => `${problem}: run "npm run pins"`);
}

/** A line for each pin that upstream contradicts, or that could not be compared. */
export async function differences(pins: Pins, upstream: Upstream): Promise<string[]> {
  const hashes = Object.entries(pins.sha256).flatMap(([what, pinned]) =>
    platforms.map((platform) =>
      problemWith(`${what} ${platform}`, async () => {
        const [tool, version] = what.split(' ') as [ToolName, string];
        const published = await upstream.sha256(tool, version, platform);
        if (published !== pinned[platform]) throw new Error(`pinned ${pinned[platform]}, upstream ${published}`);
      }),
    ),
  );
  const lists = Object.entries(pins.nodeImages).map(([version, pinned]) =>
    problemWith(`kind ${version}`, async () => {
      const published = await upstream.nodeImages(version);
      const strangers = pinned.filter((image) => !published.includes(image));
      if (strangers.length > 0) throw new Error(`its notes do not name ${strangers.join(', ')}`);
    }),
  );
  // Docker Hub counts each as a pull, so the notes alone vouch for the rest.
  const images = [pins.registryImage, ...newestOfEachMinor(Object.values(pins.nodeImages).flat())].map((image) =>
    problemWith(image, () => upstream.confirmImage(image)),
  );
  return [...inconsistencies(pins), ...(await Promise.all([...hashes, ...lists, ...images])).flat()];
}

const problemWith = (subject: string, compare: () => Promise<unknown>): Promise<string[]> =>
  compare().then(
    () => [],
    (error: unknown) => [`${subject}: ${messageOf(error)}`],
  );
