import { parse as parseToml, TomlError } from 'smol-toml';
import { InputError, messageOf } from '../../base/errors.ts';
import type { Finding, Location } from '../../base/finding.ts';
import { firstLine } from '../../base/text.ts';
import type { KeyPath } from '../../base/yaml-source.ts';
import { isOlderKind } from '../../tools/node-pins.ts';
import { minorOf, versionOfImage } from '../../tools/versions.ts';
import type { UserConfig } from './read.ts';

export interface ContainerdRegistry {
  config_path?: string;
  mirrors?: Record<string, { endpoint?: string[] }>;
  configs?: Record<string, { tls?: LegacyTls }>;
}

export interface LegacyTls {
  insecure_skip_verify?: boolean;
  ca_file?: string;
  cert_file?: string;
  key_file?: string;
}

export interface ContainerdConfig {
  version?: number;
  plugins?: Record<string, { registry?: ContainerdRegistry }>;
}

export const parseContainerdConfig = (toml: string): ContainerdConfig =>
  parseToml(toml, { integersAsBigInt: 'asNeeded' });

/** The `registry` tables of a containerd config or patch, under whichever plugin its version puts them. */
export const registryTables = ({ plugins = {} }: ContainerdConfig): ContainerdRegistry[] =>
  Object.values(plugins).flatMap(({ registry }) => registry ?? []);

/** containerd refuses to start its CRI with both `mirrors` and the `config_path` that the registry needs. */
export function refuseOldMirrors(user: UserConfig): void {
  const { containerdConfigPatches: merges = [], containerdConfigPatchesJSON6902: operations = [] } = user.config;
  const lineOf = (patch: string) => patch.split('\n').findIndex((line) => /^[^#]*\bmirrors\b/.test(line)) + 1;
  const places = [
    ...merges.flatMap((patch, index) => {
      const path = ['containerdConfigPatches', index];
      return readPatch(user, path, patch).some(({ mirrors }) => mirrors) ? placeIn(user, path, lineOf(patch)) : [];
    }),
    ...operations.flatMap((patch, index) =>
      patch.includes('/registry/mirrors')
        ? placeIn(user, ['containerdConfigPatchesJSON6902', index], lineOf(patch))
        : [],
    ),
  ];
  const message =
    'a registry.mirrors patch clashes with the certs.d folder that the registry needs, and the nodes would not start. ' +
    'Move the mirror into a hosts.toml file, or set "registry: false".';
  if (places.length > 0) throw new InputError(...places.map((place) => ({ subject: 'config', message, ...place })));
}

/** The cluster's DNS domain, which only a kubeadm patch can change. */
export function clusterDomain({ config }: UserConfig): string {
  const controlPlane = config.nodes.find(({ role }) => role !== 'worker');
  const domains = [...(config.kubeadmConfigPatches ?? []), ...(controlPlane?.kubeadmConfigPatches ?? [])].flatMap(
    (patch) => /^[^#\n]*\bdnsDomain["']?: *["']?([\w.-]+)/m.exec(patch)?.[1] ?? [],
  );
  return domains.at(-1) ?? 'cluster.local';
}

/** kind skips, without a word, a kubeadm patch that names another API version than the one that it writes. */
export function skippedPatchWarnings(user: UserConfig, kindVersion: string, nodeImages: string[]): Finding[] {
  const written = nodeImages.map((image) => kubeadmApiVersion(kindVersion, versionOfImage(image)));
  if (written.length === 0 || written.includes(undefined)) return [];
  const { config } = user;
  const owners = [{ owner: config, at: [] }, ...config.nodes.map((owner, index) => ({ owner, at: ['nodes', index] }))];
  const versioned = owners.flatMap(({ owner, at }) => [
    ...(owner.kubeadmConfigPatches ?? []).map((patch, index) => ({
      version: /^apiVersion: *["']?kubeadm\.k8s\.io\/(\w+)/m.exec(patch)?.[1],
      path: [...at, 'kubeadmConfigPatches', index],
    })),
    ...(owner.kubeadmConfigPatchesJSON6902 ?? []).map(({ group, version }, index) => ({
      version: group === 'kubeadm.k8s.io' ? version : undefined,
      path: [...at, 'kubeadmConfigPatchesJSON6902', index, 'version'],
    })),
  ]);
  return versioned.flatMap(({ version, path }): Finding[] => {
    if (!version || written.includes(version)) return [];
    const message = `kind will skip this patch: it is for kubeadm's ${version}, and these nodes use ${written[0]}. Rewrite it for that version.`;
    return [{ check: 'input', subject: 'config', outcome: 'warn', message, ...user.locate(path) }];
  });
}

function kubeadmApiVersion(kindVersion: string, kubernetesVersion: string | undefined): string | undefined {
  if (!kubernetesVersion || minorOf(kubernetesVersion) < 23) return undefined;
  return isOlderKind(kindVersion, 'v0.32.0') || minorOf(kubernetesVersion) < 36 ? 'v1beta3' : 'v1beta4';
}

function readPatch(user: UserConfig, path: PropertyKey[], patch: string): ContainerdRegistry[] {
  try {
    return registryTables(parseContainerdConfig(patch));
  } catch (error) {
    const place = placeIn(user, path, error instanceof TomlError ? error.line : 1);
    throw new InputError({
      subject: 'config',
      message: `${firstLine(messageOf(error))}. Mend this patch.`,
      ...place,
    });
  }
}

// A block's text starts on the line after its "|".
export function placeIn(user: UserConfig, path: KeyPath, lineInPatch: number): Location {
  const { file, line = 0 } = user.locate(path);
  return { file, line: line + (user.isBlock(path) ? lineInPatch : 0) };
}
