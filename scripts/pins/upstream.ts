import { text } from 'node:stream/consumers';
import { rcompare } from 'semver';
import { run } from '../../src/base/process.ts';
import type { World } from '../../src/base/world.ts';
import { download } from '../../src/tools/download.ts';
import { publishedSha256 } from '../../src/tools/install.ts';
import { upstreamUrl, type Platform, type ToolName } from '../../src/tools/upstream.ts';
import { versionOfImage } from '../../src/tools/versions.ts';

/** Each throws when it cannot get an answer. */
export interface Upstream {
  sha256: (tool: ToolName, version: string, platform: Platform) => Promise<string>;
  /** The newest first. */
  nodeImages: (kindVersion: string) => Promise<string[]>;
  confirmImage: (image: string) => Promise<unknown>;
}

/** `locate` gives the address to ask in place of upstream's. */
export const readUpstream = (world: World, locate = (url: string) => url): Upstream => ({
  sha256: (tool, version, platform) =>
    publishedSha256(world, tool, `${tool} ${version}`, locate(upstreamUrl(tool, version, platform))),

  // A tag is pushed again for each release of kind, so only the notes say which digest belongs to which.
  async nodeImages(version) {
    const url = locate(`https://github.com/kubernetes-sigs/kind/releases/tag/${version}`);
    const notes = await download(world, `the notes of kind ${version}`, url, text);
    const images = [...new Set(notes.match(/kindest\/node:v\d+\.\d+\.\d+@sha256:[\da-f]{64}/g))];
    if (images.length === 0) throw new Error(`the notes of kind ${version} name no node image`);
    return images.sort((a, b) => rcompare(versionOfImage(a) ?? '', versionOfImage(b) ?? ''));
  },

  // By digest alone: a rebuild moves the tag, and the pin stays good.
  confirmImage: (image) => run(world, 'docker', ['manifest', 'inspect', image.replace(/:[^:@/]+@/, '@')]),
});
