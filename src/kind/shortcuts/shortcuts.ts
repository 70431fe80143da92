import { stringify } from 'yaml';
import { messageOf } from '../../base/errors.ts';
import type { World } from '../../base/world.ts';
import type { ClusterNode } from '../../session/session.ts';
import type { KindConfig } from '../config/schema.ts';
import { unpackFirst, unpackRest } from './early-unpack.ts';

export interface Shortcut {
  name: string;
  appliesTo?: (nodes: ClusterNode[], config: KindConfig) => boolean;
  /** Without an apiVersion and with flags as a map: kind applies that to v1beta3, and converts it for v1beta4. */
  kubeadmPatch?: object;
  /** Runs as soon as the node is there, while kubeadm works. */
  onNode?: (world: World, node: ClusterNode) => Promise<unknown>;
  /** Runs for each node while the API server gets ready. */
  whileApiStarts?: (world: World, node: ClusterNode) => Promise<unknown>;
}

const clusterConfiguration = (fields: object) => ({ kind: 'ClusterConfiguration', ...fields });

const hasOneControlPlane = (nodes: ClusterNode[]) => nodes.filter(({ role }) => role === 'control-plane').length === 1;

/** Each removes a wait from the start, and none changes how the API behaves. docs/performance.md has their reasons. */
const shortcuts: Shortcut[] = [
  {
    name: 'leader-election',
    appliesTo: hasOneControlPlane,
    kubeadmPatch: clusterConfiguration({
      controllerManager: { extraArgs: { 'leader-elect': 'false' } },
      scheduler: { extraArgs: { 'leader-elect': 'false' } },
    }),
  },
  {
    name: 'controller-rate',
    kubeadmPatch: clusterConfiguration({
      controllerManager: { extraArgs: { 'kube-api-qps': '200', 'kube-api-burst': '300' } },
    }),
  },
  { name: 'early-unpack', onNode: unpackFirst, whileApiStarts: unpackRest },
  {
    name: 'kubelet-restart',
    // The list replaces kind's, which has a second entry without kube-proxy.
    appliesTo: (_, { networking }) => networking?.kubeProxyMode !== 'none',
    kubeadmPatch: { kind: 'InitConfiguration', skipPhases: ['preflight', 'kubelet-finalize'] },
  },
];

export const shortcutsFor = (nodes: ClusterNode[], config: KindConfig): Shortcut[] =>
  shortcuts.filter(({ appliesTo }) => appliesTo?.(nodes, config) ?? true);

export const patchesOf = (chosen: Shortcut[]): string[] =>
  chosen.flatMap(({ kubeadmPatch }) => (kubeadmPatch ? stringify(kubeadmPatch, { version: '1.1' }) : []));

interface Progress {
  nodes: ClusterNode[];
  apiListens: Promise<unknown>;
  created: Promise<unknown>;
}

/** Runs the shortcuts' work until the cluster has been created. One that fails is left out: it never fails the start. */
export async function takeShortcuts(
  world: World,
  chosen: Shortcut[],
  { nodes, apiListens, created }: Progress,
): Promise<void> {
  const tooLate = new AbortController();
  const bounded = { ...world, signal: AbortSignal.any([world.signal, tooLate.signal]) };
  const stop = () => tooLate.abort(new Error('the cluster is there already'));
  void created.then(stop, stop);
  await Promise.all(
    chosen.map(({ name, onNode, whileApiStarts }) =>
      Promise.all([
        ...nodes.map(async (node) => onNode?.(bounded, node)),
        ...nodes.map((node) => whileApiStarts && apiListens.then(() => whileApiStarts(bounded, node))),
      ]).catch((error: unknown) => world.log.info(`${name} is left out: ${messageOf(error)}`)),
    ),
  );
}
