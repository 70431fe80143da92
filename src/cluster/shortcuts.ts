import { createHmac } from 'node:crypto';
import type { V1ConfigMap, V1Secret } from '@kubernetes/client-node';
import { stringify } from 'yaml';
import { messageOf } from '../base/errors.ts';
import { NotYet, poll } from '../base/poll.ts';
import type { ClusterNode } from '../base/session.ts';
import type { World } from '../base/world.ts';
import type { Api } from './api.ts';
import { onNode, shell, withSnapshotter } from './docker.ts';
import type { Raw } from './objects.ts';

export interface Shortcut {
  name: string;
  appliesTo?: (nodes: ClusterNode[]) => boolean;
  /** Without an apiVersion and with flags as a map: kind applies that to v1beta3, and converts it for v1beta4. */
  kubeadmPatch?: object;
  containerdPatch?: string;
  /** Runs as soon as the node is there, while kubeadm works. */
  onNode?: (world: World, node: ClusterNode) => Promise<unknown>;
  /** Runs as soon as the API server answers. */
  onApi?: (world: World, api: Api) => Promise<unknown>;
}

const clusterConfiguration = (fields: object) => ({ kind: 'ClusterConfiguration', ...fields });

/** Each removes a wait from the start, and none changes how the API behaves. docs/performance.md has their gains. */
const shortcuts: Shortcut[] = [
  {
    name: 'leader-election',
    appliesTo: (nodes) => nodes.filter(({ role }) => role === 'control-plane').length === 1,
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
  {
    name: 'etcd-fsync',
    kubeadmPatch: clusterConfiguration({ etcd: { local: { extraArgs: { 'unsafe-no-fsync': 'true' } } } }),
  },
  {
    name: 'containerd-fsync',
    containerdPatch: '[plugins."io.containerd.metadata.v1.bolt"]\n  no_sync = true\n',
  },
  { name: 'early-unpack', onNode: unpackNetworkImages },
  {
    name: 'dns-probe',
    // kubeadm fails on a folder that is missing, and passes over the other files in one that is there.
    kubeadmPatch: { kind: 'InitConfiguration', patches: { directory: '/kind' } },
    onNode: quickenDnsProbe,
  },
  { name: 'early-signature', appliesTo: (nodes) => nodes.length > 1, onApi: signClusterInfo },
];

export const shortcutsFor = (nodes: ClusterNode[]): Shortcut[] =>
  shortcuts.filter(({ appliesTo }) => appliesTo?.(nodes) ?? true);

export const patchesOf = (chosen: Shortcut[]) => ({
  kubeadm: chosen.flatMap(({ kubeadmPatch }) => (kubeadmPatch ? stringify(kubeadmPatch, { version: '1.1' }) : [])),
  containerd: chosen.flatMap(({ containerdPatch }) => containerdPatch ?? []),
});

/** Runs the shortcuts' work until the cluster has been created. One that fails is left out: it never fails the start. */
export async function takeShortcuts(
  world: World,
  chosen: Shortcut[],
  { nodes, target, created }: { nodes: ClusterNode[]; target: Promise<{ api: Api }>; created: Promise<unknown> },
): Promise<void> {
  const tooLate = new AbortController();
  const bounded = { ...world, signal: AbortSignal.any([world.signal, tooLate.signal]) };
  const stop = () => tooLate.abort(new Error('the cluster is there already'));
  void created.then(stop, stop);
  await Promise.all(
    chosen.map(({ name, onNode, onApi }) =>
      Promise.all([
        ...nodes.map(async (node) => onNode?.(bounded, node)),
        onApi && target.then(({ api }) => onApi(bounded, api)),
      ]).catch((error: unknown) => world.log.info(`${name} is left out: ${messageOf(error)}`)),
    ),
  );
}

/** A node's images are stored packed. These would be unpacked only once it has joined, with everything waiting for them. */
async function unpackNetworkImages(world: World, { name, role }: ClusterNode): Promise<void> {
  const notNeeded = `^sha256:|^import-|/(etcd|kube-apiserver|kube-controller-manager|kube-scheduler|local-path-helper|registry${role === 'worker' ? '|coredns|local-path-provisioner' : '|pause'})`;
  const script = `
    ctr --namespace=k8s.io images list | tail --lines=+2 | grep --extended-regexp --invert-match "$1" | while read -r _ _ digest _; do
      ctr --namespace=k8s.io snapshots --snapshotter="$snapshotter" unpack "$digest"
    done`;
  await onNode(world, name, shell(withSnapshotter(script), notNeeded));
}

/** CoreDNS is probed every ten seconds, and its first probe often comes just too early. */
async function quickenDnsProbe(world: World, { name, role }: ClusterNode): Promise<void> {
  if (role === 'worker') return;
  const patch = {
    spec: {
      template: {
        spec: { containers: [{ name: 'coredns', readinessProbe: { periodSeconds: 1, failureThreshold: 30 } }] },
      },
    },
  };
  await onNode(
    world,
    name,
    shell('printf %s "$1" >/kind/.patch; mv /kind/.patch /kind/corednsdeployment.json', JSON.stringify(patch)),
  );
}

/**
 * `kubeadm join` waits five seconds whenever cluster-info is not signed yet, and the controller that signs it starts
 * late. This writes the very signature that the controller would: a detached JWS, keyed with the token's secret.
 * https://kubernetes.io/docs/reference/access-authn-authz/bootstrap-tokens/#configmap-signing
 */
async function signClusterInfo({ signal }: World, api: Api): Promise<void> {
  const path = '/api/v1/namespaces/kube-public/configmaps/cluster-info';
  const kubeconfig = await poll({ within: 60_000, every: 100, signal }, async (signal) => {
    const text = (await api.find<Raw<V1ConfigMap>>(path, { signal }))?.data?.kubeconfig;
    if (!text) throw new NotYet('kubeadm has not written cluster-info');
    return text;
  });
  const query = { fieldSelector: 'type=bootstrap.kubernetes.io/token' };
  const { items } = await api.list<Raw<V1Secret>>('/api/v1/namespaces/kube-system/secrets', { signal, query });
  const encoded = (text: string) => Buffer.from(text).toString('base64url');
  for (const { data = {} } of items) {
    const field = (key: string) => Buffer.from(data[key] ?? '', 'base64').toString();
    if (field('usage-bootstrap-signing') !== 'true') continue;
    const header = encoded(JSON.stringify({ alg: 'HS256', kid: field('token-id') }));
    const signature = createHmac('sha256', field('token-secret'))
      .update(`${header}.${encoded(kubeconfig)}`)
      .digest('base64url');
    await api.patch('merge', path, {
      signal,
      body: { data: { [`jws-kubeconfig-${field('token-id')}`]: `${header}..${signature}` } },
    });
  }
}
