import type { Readable } from 'node:stream';
import type { World } from '../base/world.ts';
import type { ClusterNode } from '../session/session.ts';
import { onNode, shell, withSnapshotter } from './docker.ts';
import { explainFullDisk, transferTime } from './host-images.ts';

export interface ImportOptions {
  /** A further name for the archive's image. */
  name?: string;
  /** Leaves the unpacking to the first container that needs it. */
  staysPacked?: boolean;
  /** Leaves it to containerd which platforms the node can run. */
  anyPlatform?: boolean;
  within?: number;
}

/** Few pods run on a control plane that has workers. It keeps an image packed, as it does kind's own. */
export const staysPackedOn = (node: ClusterNode, all: ClusterNode[]): boolean =>
  node.role !== 'worker' && all.some(({ role }) => role === 'worker');

// --local: the transfer service, which is the default from containerd 2 on, is several times slower, and unpacks only
// for overlayfs. --platform: a local import otherwise looks for the 32-bit image as well, which Docker never pulled.
const importExactly = `
  case $(uname --machine) in x86_64) set -- --platform=linux/amd64 "$@" ;; aarch64) set -- --platform=linux/arm64 "$@" ;; esac
  [[ $(ctr images import --help) != *--local* ]] || set -- --local "$@"`;

/**
 * Imports the node's own platform only. `kind load` asks for all of them, and fails on an archive from Docker's
 * containerd store, whose index names platforms that were never pulled: https://github.com/kubernetes-sigs/kind/issues/3795
 */
export async function importArchive(
  world: World,
  node: string,
  input: Readable,
  { name, staysPacked, anyPlatform, within = transferTime }: ImportOptions = {},
): Promise<void> {
  const script = withSnapshotter(`${anyPlatform ? '' : importExactly}
    exec ctr --namespace=k8s.io images import --snapshotter="$snapshotter" "$@" -`);
  const flags = [...(name ? [`--index-name=${name}`] : []), ...(staysPacked ? ['--no-unpack'] : [])];
  try {
    await onNode(world, node, shell(script, ...flags), { input, within });
  } catch (error) {
    throw explainFullDisk(new Error(`${node} could not import the image`, { cause: error }));
  }
}

const pullAndRename = withSnapshotter(`
  export CONTAINERD_NAMESPACE=k8s.io
  trap 'ctr images remove "$1" &>/dev/null' EXIT
  if [[ $3 == packed ]]; then
    ctr content fetch --plain-http "$1"
  else
    [[ $(ctr images pull --help) == *--local* ]] && local=--local || local=
    ctr images pull $local --plain-http --snapshotter="$snapshotter" "$1"
  fi >/dev/null
  ctr images tag --force "$1" "$2"`);

/** Pulls over HTTP what the node lacks of an image, which then has only `name` there. The kubelet takes it for a loaded one. */
export async function pullAs(
  world: World,
  node: string,
  reference: string,
  name: string,
  staysPacked: boolean,
): Promise<void> {
  await onNode(world, node, shell(pullAndRename, reference, name, staysPacked ? 'packed' : 'unpacked'), {
    within: transferTime,
  });
}

/** The digest of each layer, config and manifest that the node keeps. */
export async function storedBlobs(world: World, node: string): Promise<Set<string>> {
  const listed = await onNode(world, node, ['ctr', '--namespace=k8s.io', 'content', 'list', '--quiet']);
  return new Set(listed.split('\n'));
}

/** In bytes. */
export async function freeSpace(world: World, node: string, folder = '/var/lib/containerd'): Promise<number> {
  const listed = await onNode(world, node, ['df', '--output=avail', '--block-size=1', folder]);
  return Number(listed.trim().split('\n').at(-1));
}

// The CRI also lists each image under its ID.
const forgetUnlessSame = `
  export CONTAINERD_NAMESPACE=k8s.io
  declare -A targets
  listed=$(ctr images list)
  while read -r name _ digest _; do targets[$name]=$digest; done <<<"$listed"
  wanted=\${targets[$1]-}
  shift
  for name; do [[ \${targets[$name]-$wanted} == "$wanted" ]] || ctr images remove "$name"; done`;

/** Takes the names from whatever image has them on the node, unless that is the one with this ID. */
export async function forgetOlderImages(world: World, node: string, names: string[], id: string): Promise<void> {
  await onNode(world, node, shell(forgetUnlessSame, id, ...names));
}
