import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';
import { transferTime } from '../docker/host-images.ts';
import { contentFolder, type StoredImage } from '../docker/stored-images.ts';
import type { Destination } from './client.ts';
import { storageFolder } from './manifests.ts';

// The registry's files, on its node: https://github.com/distribution/distribution/blob/main/registry/storage/paths.go
// It keeps none of them in memory.
const root = `${storageFolder}/docker/registry/v2`;

// The tag is set last, and by rename, since a pull may be reading it.
const link = `
  repository=${root}/repositories/$1 manifest=$3
  tag=$repository/_manifests/tags/$2
  shift 2
  point() { mkdir --parents "$1"; printf sha256:%s "$2" >"$1/link.$$"; mv "$1/link.$$" "$1/link"; }
  for hash; do
    blob=${root}/blobs/sha256/\${hash:0:2}/$hash
    if [[ ! -e $blob/data && -e ${contentFolder}/$hash ]]; then
      mkdir --parents "$blob"
      ln ${contentFolder}/"$hash" "$blob/data.$$" 2>/dev/null || cp ${contentFolder}/"$hash" "$blob/data.$$"
      mv "$blob/data.$$" "$blob/data"
    fi
    [[ $hash == "$manifest" ]] || point "$repository/_layers/sha256/$hash" "$hash"
  done
  for folder in "$repository/_manifests/revisions/sha256/$manifest" "$tag/index/sha256/$manifest" "$tag/current"; do
    point "$folder" "$manifest"
  done`;

/** Gives the registry an image that its node has. Hard links take no time and no room, and need no running registry. */
export async function linkIntoRegistry(
  world: World,
  node: string,
  { repository, tag }: Destination,
  { manifest, config, layers }: StoredImage,
): Promise<void> {
  const hashes = [manifest, config, ...layers].map((digest) => digest.replace('sha256:', ''));
  await onNode(world, node, shell(link, repository, tag, ...hashes), { within: transferTime });
}

/** A manifest or index that a tag has had. Of the pushes between the first and the last, the registry keeps no trace. */
export interface TagRevision {
  digest: string;
  /** Where the file system keeps that. */
  firstPushed?: number;
  lastPushed: number;
}

const listRevisions = String.raw`
  shopt -s nullglob
  while (($#)); do
    for folder in ${root}/repositories/"$1"/_manifests/tags/"$2"/index/sha256/*; do
      [[ ! -e $folder/link ]] || echo "$(basename "$folder") $(stat --format=%.3W "$folder") $(stat --format=%.3Y "$folder/link")"
    done
    printf '\0'
    shift 2
  done`;

/** For each of the tags, whoever pushed it. */
export async function revisionsOf(world: World, node: string, tags: Destination[]): Promise<TagRevision[][]> {
  const printed = await onNode(
    world,
    node,
    shell(listRevisions, ...tags.flatMap(({ repository, tag }) => [repository, tag])),
  );
  return printed.split('\0', tags.length).map((lines) =>
    [...lines.matchAll(/^(\w{64}) (\S+) (\S+)$/gm)].map(([, hash = '', first, last]) => ({
      digest: `sha256:${hash}`,
      firstPushed: Math.round(Number(first) * 1000) || undefined,
      lastPushed: Math.round(Number(last) * 1000),
    })),
  );
}

/** For `imagesByDigest`. */
export const registryBlobFile = `${root}/blobs/sha256/\${hash:0:2}/$hash/data`;
