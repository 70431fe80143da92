import { parse as parseToml, TomlError } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { InputError, messageOf } from '../../base/errors.ts';
import type { Location } from '../../base/finding.ts';
import type { UserConfig } from './read.ts';

export interface ContainerdRegistry {
  config_path?: string;
  mirrors?: object;
}

/** The `registry` tables of a containerd config or patch, under whichever plugin its version puts them. */
export function registryTables(toml: string): ContainerdRegistry[] {
  const { plugins = {} } = parseToml(toml) as { plugins?: Record<string, { registry?: ContainerdRegistry }> };
  return Object.values(plugins).flatMap(({ registry }) => registry ?? []);
}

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
  const domains = [...(config.kubeadmConfigPatches ?? []), ...(controlPlane?.kubeadmConfigPatches ?? [])]
    .filter((patch) => patch.includes('dnsDomain'))
    .flatMap(
      (patch) => (parseYaml(patch) as { networking?: { dnsDomain?: string } } | null)?.networking?.dnsDomain ?? [],
    );
  return domains.at(-1) ?? 'cluster.local';
}

function readPatch(user: UserConfig, path: PropertyKey[], patch: string): ContainerdRegistry[] {
  try {
    return registryTables(patch);
  } catch (error) {
    const place = placeIn(user, path, error instanceof TomlError ? error.line : 1);
    throw new InputError({
      subject: 'config',
      message: `${messageOf(error).split('\n', 1).join()}. Mend this patch.`,
      ...place,
    });
  }
}

// A block's text starts on the line after its "|".
function placeIn(user: UserConfig, path: PropertyKey[], lineInPatch: number): Location {
  const { file, line = 0 } = user.locate(path);
  return { file, line: line + (user.isBlock(path) ? lineInPatch : 0) };
}
