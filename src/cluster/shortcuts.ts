import { stringify } from 'yaml';
import type { ClusterNode } from '../base/session.ts';

export interface Shortcut {
  name: string;
  /** Without an apiVersion and with flags as a map: kind applies that to v1beta3, and converts it for v1beta4. */
  patches: object[];
  singleControlPlaneOnly?: boolean;
}

const clusterConfiguration = (fields: object) => ({ kind: 'ClusterConfiguration', ...fields });

/** Each removes a wait from the start, and none changes how the API behaves. docs/performance.md has their gains. */
export const shortcuts: Shortcut[] = [
  {
    name: 'leader-election',
    singleControlPlaneOnly: true,
    patches: [
      clusterConfiguration({
        controllerManager: { extraArgs: { 'leader-elect': 'false' } },
        scheduler: { extraArgs: { 'leader-elect': 'false' } },
      }),
    ],
  },
  {
    name: 'etcd-fsync',
    patches: [clusterConfiguration({ etcd: { local: { extraArgs: { 'unsafe-no-fsync': 'true' } } } })],
  },
];

export function shortcutPatches(nodes: ClusterNode[]): string[] {
  const controlPlanes = nodes.filter(({ role }) => role === 'control-plane').length;
  return shortcuts
    .filter(({ singleControlPlaneOnly }) => controlPlanes === 1 || !singleControlPlaneOnly)
    .flatMap(({ patches }) => patches.map((patch) => stringify(patch, { version: '1.1' })));
}
