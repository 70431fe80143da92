import type { Location } from '../../base/finding.ts';
import type { KeyPath } from '../../base/yaml-source.ts';
import { placeIn } from './patches.ts';
import type { UserConfig } from './read.ts';

/** The containers of the control plane, each with its section in kubeadm's ClusterConfiguration. */
export const components: Record<string, string> = {
  etcd: 'etcd',
  'kube-apiserver': 'apiServer',
  'kube-controller-manager': 'controllerManager',
  'kube-scheduler': 'scheduler',
};

export interface Setting {
  name: string;
  place: Location;
}

/** The feature gate, API or flag of the user's config that a container's error names, if there is one. */
export function settingNamedIn(
  error: string,
  user: UserConfig,
  nodeIndex: number,
  container: string,
): Setting | undefined {
  // An error quotes the whole of a flag's value first, and the part at fault last.
  const words = (error.match(/[\w-]+(?:[./][\w-]+)*/g) ?? []).reverse();
  const lines = patchLines(user, nodeIndex, components[container] ?? container);
  const settings = words.flatMap((word): Setting[] => {
    const list = (['featureGates', 'runtimeConfig'] as const).find((key) =>
      Object.hasOwn(user.config[key] ?? {}, word),
    );
    if (list) return [{ name: word, place: user.locate([list, word]) }];
    // Without a dash or a capital inside, it is an ordinary word.
    if (!/-|.[A-Z]/.test(word)) return [];
    const name = word.replace(/^-+/, '');
    return lines.flatMap(({ text, place }) => (name && text.split(/[^\w-]+/).includes(name) ? { name, place } : []));
  });
  return settings[0];
}

/** The lines of the node's kubeadm patches that are about the section. The patch that kind applies last comes first. */
function patchLines(user: UserConfig, nodeIndex: number, section: string): { text: string; place: Location }[] {
  const owners = [
    { owner: user.config, at: [] },
    { owner: user.config.nodes[nodeIndex], at: ['nodes', nodeIndex] },
  ];
  const patches = owners.flatMap(({ owner, at }): { patch: string; path: KeyPath }[] => [
    ...(owner?.kubeadmConfigPatches ?? []).map((patch, index) => ({
      patch,
      path: [...at, 'kubeadmConfigPatches', index],
    })),
    ...(owner?.kubeadmConfigPatchesJSON6902 ?? []).map(({ patch = '' }, index) => ({
      patch,
      path: [...at, 'kubeadmConfigPatchesJSON6902', index, 'patch'],
    })),
  ]);
  const heading = new RegExp(String.raw`(?:^|[\s{,"'/])(${Object.values(components).join('|')})(?=["']?\s*:|/)`, 'g');
  return patches.reverse().flatMap(({ patch, path }) => {
    let sections: (string | undefined)[] = [];
    return patch.split('\n').flatMap((line, index) => {
      const text = line.replace(/(^|\s)#.*/, '');
      const begun = [...text.matchAll(heading)].map(([, name]) => name);
      sections = begun.length > 0 ? begun : sections.slice(-1);
      return sections.includes(section) ? { text, place: placeIn(user, path, index + 1) } : [];
    });
  });
}
