import { stringify } from 'smol-toml';
import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';
import {
  parseContainerdConfig,
  registryTables,
  type ContainerdConfig,
  type ContainerdRegistry,
} from '../kind/config/patches.ts';
import { nodeAddress, pullNames, schemesOf, type RegistryLayout, type Scheme } from './layout.ts';
import { dropLegacyTls, hasLegacyTls, moveToHostFiles } from './legacy-settings.ts';
import { importedImage, storageFolder } from './manifests.ts';

const configFile = '/etc/containerd/config.toml';
const usualFolder = '/etc/containerd/certs.d';

/** Newer node images read this folder anyway. Older ones need telling, and so does containerd 2.2's list of two. */
export const configPathPatch = `[plugins."io.containerd.grpc.v1.cri".registry]\n  config_path = "${usualFolder}"\n`;

/** A link in the node to its hosts folder, wherever that is. */
export const hostsLink = '/var/lib/kindguard/certs.d';

/** Holds the folders that are mounted over those of mirrored hosts. */
export const mirrorsFolder = '/var/lib/kindguard/mirrors';

// A folder that is mounted from the host gets a layer over it: its files still apply, and ours stay in the node.
const prepareFolder = `
  layer=/var/lib/kindguard/hosts
  mkdir --parents "$1" "$layer"/{upper,work}
  read -r target source < <(findmnt --noheadings --output=TARGET,SOURCE --target="$1" | tail --lines=1)
  if [[ $target != / && $target != /var && $source != kindguard ]]; then
    mount --types=overlay kindguard --options="lowerdir=$1,upperdir=$layer/upper,workdir=$layer/work" "$1"
  fi
  ln --symbolic --force --no-target-directory "$1" ${hostsLink}
  shift`;

const writeFiles = `
  cd ${hostsLink}
  while (($#)); do mkdir --parents "\${1%/*}"; printf %s "$2" >"$1"; shift 2; done`;

/** Makes the node's containerd find the registry by all of its names, without the CA. */
export async function pointNodeAtRegistry(world: World, node: string, layout: RegistryLayout): Promise<void> {
  const files = schemesOf(layout.ports).flatMap((scheme) => hostFiles(layout, scheme));
  await onNode(world, node, shell(prepareFolder + writeFiles, await hostsFolder(world, node), ...files.flat()));
}

export async function trustRegistry(world: World, node: string, layout: RegistryLayout, ca: string): Promise<void> {
  await onNode(world, node, shell(writeFiles, ...hostFiles(layout, 'tls', ca).flat()));
}

export async function forgetRegistry(world: World, node: string, layout: RegistryLayout): Promise<void> {
  const names = schemesOf(layout.ports).flatMap((scheme) => pullNames(layout, scheme));
  const script = `
    cd ${hostsLink} || exit 0
    for copy in ${mirrorsFolder}/*; do
      folder=\${copy##*/}
      [[ ! $copy -ef $folder ]] || { umount "$folder"; rmdir "$folder" 2>/dev/null || true; }
    done
    ctr --namespace=k8s.io images remove "$1"; shift; rm --recursive --force -- "$@"`;
  await onNode(world, node, shell(script, importedImage, storageFolder, mirrorsFolder, ...names));
}

/** Pairs of a path inside the hosts folder and its text. */
function hostFiles(layout: RegistryLayout, scheme: Scheme, ca?: string): [string, string][] {
  const server = nodeAddress(layout.node, scheme);
  return pullNames(layout, scheme).flatMap((name): [string, string][] => [
    ...(ca ? [[`${name}/ca.crt`, ca] as [string, string]] : []),
    // With `server`, containerd never falls back to the name in the reference, which means nothing on a node.
    [`${name}/hosts.toml`, `${stringify({ server, ca: ca && 'ca.crt', host: {} })}\n`],
  ]);
}

/**
 * For a node that kind has just patched. If its CRI could not start for older settings beside `config_path`, they are
 * moved into hosts files. The kubelet keeps trying meanwhile.
 */
export async function reviveCri(world: World, node: string): Promise<void> {
  const config = await readConfig(world, node);
  const registry = registryTables(config).find(({ config_path }) => config_path);
  if (registry && (await moveLegacySettings(world, node, registry))) await restartWith(world, node, config);
}

/** Where the node's containerd looks for hosts. On a node that was made without such a folder, it is given one. */
async function hostsFolder(world: World, node: string): Promise<string> {
  const config = await readConfig(world, node);
  const tables = registryTables(config);
  const folder = tables.find(({ config_path }) => config_path)?.config_path?.split(':')[0];
  if (folder) return folder;
  if (tables.some(({ mirrors }) => mirrors)) {
    throw new Error(
      `${node} uses registry.mirrors, which clashes with the certs.d folder that the registry needs. Set "registry: false".`,
    );
  }
  const plugin = ((config.plugins ??= {})[
    config.version === 2 ? 'io.containerd.grpc.v1.cri' : 'io.containerd.cri.v1.images'
  ] ??= {});
  plugin.registry = { ...plugin.registry, config_path: usualFolder };
  await moveLegacySettings(world, node, plugin.registry);
  await restartWith(world, node, config);
  return usualFolder;
}

const readConfig = async (world: World, node: string): Promise<ContainerdConfig> =>
  parseContainerdConfig(await onNode(world, node, ['cat', configFile]));

const restartWith = (world: World, node: string, config: ContainerdConfig): Promise<string> =>
  onNode(world, node, shell('printf %s "$2" >"$1"; systemctl restart containerd', configFile, stringify(config)));

/** Returns whether the table had any that clash with its `config_path`. */
async function moveLegacySettings(world: World, node: string, registry: ContainerdRegistry): Promise<boolean> {
  // containerd 2 passes over `configs.*.tls`, so there it must not come into force.
  if (hasLegacyTls(registry) && !/ v?1\.\d+\./.test(await onNode(world, node, ['containerd', '--version'])))
    dropLegacyTls(registry);
  const files = moveToHostFiles(registry);
  if (files.length === 0) return false;
  world.log.info(`${node}: containerd's older registry settings move to ${files.map(([path]) => path).join(', ')}`);
  const folder = registry.config_path?.split(':')[0] ?? usualFolder;
  await onNode(world, node, shell(prepareFolder + writeFiles, folder, ...files.flat()));
  return true;
}
