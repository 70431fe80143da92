import { stringify } from 'yaml';
import type { UserConfig } from './read.ts';
import type { KindConfig, KindNode } from './schema.ts';

export interface Additions {
  name: string;
  /** For every node, as with kind's --image. */
  image?: string;
  /** For the nodes that name none. */
  defaultImage?: string;
  /** For every node. */
  mounts: NonNullable<KindNode['extraMounts']>;
  /** For the first control plane. */
  ports: NonNullable<KindNode['extraPortMappings']>;
  kubeadmPatches: string[];
  containerdPatches: string[];
}

/** Only ever adds to the user's config. kind applies patches in order, so ours go first and the user's win. */
export function composeConfig(user: UserConfig['config'], ours: Additions): KindConfig {
  const firstControlPlane = user.nodes.findIndex(({ role }) => role !== 'worker');
  const { kind, apiVersion, nodes, ...rest } = user;
  return {
    kind,
    apiVersion,
    ...rest,
    name: ours.name,
    kubeadmConfigPatches: joined(ours.kubeadmPatches, user.kubeadmConfigPatches),
    containerdConfigPatches: joined(ours.containerdPatches, user.containerdConfigPatches),
    nodes: nodes.map((node, index) => ({
      ...node,
      image: ours.image ?? (node.image || ours.defaultImage),
      extraMounts: joined(node.extraMounts, ours.mounts),
      extraPortMappings: joined(node.extraPortMappings, index === firstControlPlane ? ours.ports : []),
    })),
  };
}

/** As YAML 1.1, which quotes the text that kind would otherwise read as a switch or a number. */
export const configText = (config: KindConfig): string =>
  stringify(config, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 });

function joined<Item>(first: Item[] = [], second: Item[] = []): Item[] | undefined {
  return first.length + second.length > 0 ? [...first, ...second] : undefined;
}
