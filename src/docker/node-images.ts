import { createReadStream, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import { withScratchFolder } from '../base/scratch.ts';
import { counted, gigabytes } from '../base/text.ts';
import { forEach } from '../base/together.ts';
import type { World } from '../base/world.ts';
import type { ClusterNode } from '../session/session.ts';
import { onNode, shell, withSnapshotter } from './docker.ts';
import { explainFullDisk, hasImage, isByHash, saveImage } from './host-images.ts';

export const isArchive = (source: string): boolean => statSync(source, { throwIfNoEntry: false })?.isFile() ?? false;

/** `subject` is the input or argument that named them. */
export async function checkImageSources(world: World, sources: string[], subject: string): Promise<void> {
  const problems = await forEach(world, sources, async (world, source) =>
    isArchive(source) || (await hasImage(world, source))
      ? []
      : { subject, message: `"${source}" is neither a file nor an image in Docker. Build or pull it first.` },
  );
  if (problems.flat().length > 0) throw new InputError(...problems.flat());
}

/** containerd imports an image that has no name without complaint, and then discards it. */
export function refuseNameless(sources: string[], subject: string): void {
  const remedy = 'would have no name on the nodes. Give it one with "docker tag", or use "kindguard push".';
  const nameless = sources.filter((source) => isByHash(source) && !isArchive(source));
  if (nameless.length > 0)
    throw new InputError(...nameless.map((each) => ({ subject, message: `"${each}" ${remedy}` })));
}

/** Puts local images or archives on every node. */
export async function loadImages(world: World, nodes: ClusterNode[], sources: string[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const source of sources) {
    await withArchiveOf(world, source, async (archive) => {
      await checkRoom(world, nodes, source, statSync(archive).size);
      await forEach(world, nodes, (world, { name }) => importArchive(world, name, archive));
    });
    findings.push({
      check: 'load',
      subject: source,
      outcome: 'pass',
      message: `loaded on ${counted(nodes.length, 'node')}`,
    });
  }
  return findings;
}

export function withArchiveOf<T>(world: World, source: string, work: (archive: string) => Promise<T>): Promise<T> {
  if (isArchive(source)) return work(source);
  return withScratchFolder(world.env, async (folder) => {
    const archive = join(folder, 'image.tar');
    await saveImage(world, source, archive);
    return work(archive);
  });
}

/**
 * Imports the node's own platform only. `kind load` asks for all of them, and fails on an archive from Docker's
 * containerd store, whose index names platforms that were never pulled: https://github.com/kubernetes-sigs/kind/issues/3795
 */
export async function importArchive(world: World, node: string, archive: string, name?: string): Promise<void> {
  const script = withSnapshotter('exec ctr --namespace=k8s.io images import --snapshotter="$snapshotter" "$@" -');
  try {
    const command = shell(script, ...(name ? [`--index-name=${name}`] : []));
    await onNode(world, node, command, { input: createReadStream(archive), within: 10 * 60_000 });
  } catch (error) {
    throw explainFullDisk(new Error(`${node} could not import the image`, { cause: error }));
  }
}

// All nodes share one disk, and each keeps a copy of its own.
async function checkRoom(world: World, nodes: ClusterNode[], source: string, size: number): Promise<void> {
  const [node] = nodes;
  if (!node) throw new Error('this cluster has no nodes that Docker can reach. Push the image to a registry instead.');
  const listed = await onNode(world, node.name, ['df', '--output=avail', '--block-size=1', '/var/lib/containerd']);
  const free = Number(listed.trim().split('\n').at(-1));
  if (free >= size * nodes.length) return;
  throw new Error(
    `disk full: ${source} takes ${gigabytes(size)} on each of ${counted(nodes.length, 'node')}, and ${gigabytes(free)} is free. ` +
      `Free some space, or push the image so that only the nodes that run it pull it. ${seeManual('disk-full')}`,
  );
}
