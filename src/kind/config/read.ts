import { isScalar } from 'yaml';
import { InputError } from '../../base/errors.ts';
import type { Location } from '../../base/finding.ts';
import { keepKnownKeys, schemaProblems } from '../../base/schema-problems.ts';
import { mebibyte, readUserFile } from '../../base/user-file.ts';
import { parseYaml, type KeyPath } from '../../base/yaml-source.ts';
import type { ClusterNode } from '../../session/session.ts';
import { configHeader, kindConfigSchema, type KindConfig, type KindNode } from './schema.ts';

/** The size counts with aliases expanded too. The largest configs in use have a few KiB. */
export const configLimits = { bytes: mebibyte / 4, nodes: 200 };

/** A kind config with its nodes spelled out, and the way back to the user's lines. */
export interface UserConfig {
  config: KindConfig & { nodes: KindNode[] };
  locate: (path: KeyPath) => Location;
  /** Whether the text at the path is written as a `|` block. */
  isBlock: (path: KeyPath) => boolean;
}

export const defaultConfig = (workers: number): UserConfig => ({
  config: {
    ...configHeader,
    nodes: [{ role: 'control-plane' }, ...Array.from({ length: workers }, (): KindNode => ({ role: 'worker' }))],
  },
  locate: () => ({}),
  isBlock: () => false,
});

/** Takes a path, or the YAML itself. */
export function readKindConfig(input: string): UserConfig {
  const file = /\n|^\{|^\w+:(\s|$)/.test(input) ? undefined : input;
  const text = file ? readUserFile(file, 'config', configLimits.bytes) : input.replaceAll('\r\n', '\n');
  const refuse = (message: string, place: Location) => new InputError({ subject: 'config', message, ...place });
  const [source, second] = parseYaml(text, { subject: 'config', file }, { schema: 'failsafe', customTags: ['null'] });
  if (!source) throw refuse('it is empty. Describe a cluster in it, or leave config out.', { file, line: 1 });
  if (second) throw refuse('a second document starts here, and kind reads only one. Remove it.', second.locate([]));
  if (JSON.stringify(source.value).length > configLimits.bytes) {
    const limit = `${configLimits.bytes / 1024} KiB`;
    throw refuse(`with its aliases expanded, it is larger than the limit of ${limit}. Shorten it.`, source.locate([]));
  }

  const parsed = kindConfigSchema.safeParse(source.value, keepKnownKeys);
  if (!parsed.success) throw new InputError(...schemaProblems(parsed.error.issues, source));
  const nodes: KindNode[] = parsed.data.nodes?.length ? parsed.data.nodes : [{ role: 'control-plane' }];
  if (nodes.length > configLimits.nodes) {
    const message = `it has ${nodes.length} nodes, and the limit is ${configLimits.nodes}. Remove some.`;
    throw refuse(message, source.locate(['nodes', configLimits.nodes]));
  }
  if (nodes.every(({ role }) => role === 'worker')) {
    throw refuse('no node is a control plane. Add "- role: control-plane".', source.locate(['nodes']));
  }
  return {
    config: { ...configHeader, ...parsed.data, nodes },
    locate: (path) => source.locate(path),
    isBlock(path) {
      const node = source.document.getIn(path, true);
      return isScalar(node) && node.type === 'BLOCK_LITERAL';
    },
  };
}

/** The names that kind gives to the config's nodes, in the same order. */
export function nodesOf(clusterName: string, nodes: KindNode[]): ClusterNode[] {
  const counts = { 'control-plane': 0, worker: 0 };
  return nodes.map(({ role = 'control-plane' }) => {
    const number = ++counts[role];
    return { name: `${clusterName}-${role}${number > 1 ? number : ''}`, role };
  });
}
