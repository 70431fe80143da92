import type { V1ConfigMap } from '@kubernetes/client-node';
import { NotYet, poll } from '../../base/poll.ts';
import type { ClusterNode } from '../../base/session.ts';
import type { World } from '../../base/world.ts';
import type { Api } from '../api.ts';
import { onNode, shell } from '../docker.ts';
import type { Raw } from '../objects.ts';
import { clusterInfoPath } from './early-signature.ts';

// Workers could join while kubeadm finishes and kind installs the network and storage, but kind lets them wait. So
// kind's own join command is run early, and a stand-in for kubeadm answers kind's call with that run's output.
// The stand-in removes itself, and runs the real kubeadm unless the early join has succeeded.

const standIn = '/usr/local/sbin/kubeadm';
const takeTurn = 'exec 9>/run/kindguard-join.lock; flock 9';
const joinedLog = '/run/kindguard-joined.log';

const standInScript = `#!/bin/bash
${takeTurn}
rm -f ${standIn}
if [[ $1 == join && -e ${joinedLog} ]]; then exec cat ${joinedLog}; fi
exec kubeadm "$@"
`;

const earlyJoin = `${takeTurn}
  [[ -e ${standIn} && ! -e /var/lib/kubelet/config.yaml ]] || exit 0
  /usr/bin/kubeadm join --config /kind/kubeadm.conf --v=6 &>${joinedLog}.part ||
    { echo "kubeadm join failed: see ${joinedLog}.part on $HOSTNAME" >&2; exit 1; }
  mv ${joinedLog}.part ${joinedLog}`;

const readAccessPath =
  '/apis/rbac.authorization.k8s.io/v1/namespaces/kube-public/rolebindings/kubeadm:bootstrap-signer-clusterinfo';

export async function expectEarlyJoin(world: World, { name, role }: ClusterNode): Promise<void> {
  if (role !== 'worker') return;
  // A second `kubeadm` that is not first on PATH would let kind's join and the early one both run.
  const script = `[[ $(command -v kubeadm) == /usr/bin/kubeadm && $PATH == /usr/local/sbin:* ]] ||
    { echo "kubeadm or PATH is not as in kind's own images" >&2; exit 1; }
    printf %s "$1" >${standIn}.part; chmod +x ${standIn}.part; mv ${standIn}.part ${standIn}`;
  await onNode(world, name, shell(script, standInScript));
}

export async function joinEarly(world: World, api: Api, nodes: ClusterNode[]): Promise<void> {
  // A join that comes before either of these waits five seconds for its next try.
  await poll({ within: 60_000, every: 100, signal: world.signal }, async (signal) => {
    if (!(await api.find(readAccessPath, { signal }))) throw new NotYet('cluster-info cannot be read yet');
    const { data = {} } = await api.get<Raw<V1ConfigMap>>(clusterInfoPath, { signal });
    if (!Object.keys(data).some((key) => key.startsWith('jws-'))) throw new NotYet('cluster-info is not signed yet');
  });
  const workers = nodes.filter(({ role }) => role === 'worker');
  await Promise.all(workers.map(({ name }) => onNode(world, name, shell(earlyJoin), { within: 10 * 60_000 })));
}
