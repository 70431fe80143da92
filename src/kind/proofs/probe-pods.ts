import { isIPv6 } from 'node:net';
import { decode, encode, RECURSION_DESIRED } from 'dns-packet';
import { NotYet } from '../../base/poll.ts';
import type { World } from '../../base/world.ts';
import { onNode, shell } from '../../docker/docker.ts';
import { unlessCode, type Api } from '../../kube/api.ts';
import { expectedLabel } from '../../kube/objects.ts';

// A node's own network proves too little: the way back to a pod's address is routed later than that. So each node gets
// a pod, of the pause image that it has anyway, and the node's bash sends the requests from inside the pod's network.

const pods = '/api/v1/namespaces/kube-system/pods';
const probeLabel = 'kindguard-probe';

export async function pauseImageOf(world: World, node: string): Promise<string> {
  const images = await onNode(world, node, ['ctr', '--namespace=k8s.io', 'images', 'list', '--quiet']);
  const image = images.split('\n').find((name) => /\/pause:[\w.]+$/.test(name));
  if (!image) throw new Error(`${node} has no pause image to start a probe with. Set "wait: 0s" to go without proofs.`);
  return image;
}

export async function startProbePod(
  api: Api,
  signal: AbortSignal,
  id: string,
  node: string,
  image: string,
): Promise<void> {
  const body = {
    // A probe may be deleted in the middle of its start, which the kubelet then reports as a failure.
    metadata: { name: `kindguard-probe-${id}-${node}`, labels: { [probeLabel]: id, [expectedLabel]: 'true' } },
    spec: {
      nodeName: node,
      tolerations: [{ operator: 'Exists' }],
      automountServiceAccountToken: false,
      terminationGracePeriodSeconds: 0,
      containers: [{ name: 'pause', image, imagePullPolicy: 'Never' }],
    },
  };
  await api.send('POST', pods, { signal, body }).catch(unlessCode(409));
}

export async function removeProbePods(api: Api, signal: AbortSignal, id: string): Promise<void> {
  await api.send('DELETE', pods, { signal, query: { labelSelector: `${probeLabel}=${id}` } });
}

export interface Peer {
  address: string;
  port: number;
}

// Asks DNS, and then names each peer that takes no connection.
const exchange = `
  exec 3<>"/dev/udp/$1/53"
  base64 --decode <<<"$2" >&3
  timeout 0.3 dd bs=512 count=1 status=none <&3 | base64 --wrap=0 | grep .
  shift 2
  for peer; do timeout 0.5 bash -c ': <>"/dev/tcp/$1"' bash "$peer" || echo "$peer"; done`;

// Tries for a couple of seconds itself, because a `docker exec` for each try would take longer than the try.
const inPodNetworks = `
  shopt -s nullglob
  script=$1; shift
  last=no-pod
  while ((SECONDS < 3)); do
    for network in /run/netns/cni-*; do
      reply=$(nsenter --net="$network" bash -ec "$script" bash "$@" 2>/dev/null) || true
      [[ $last == answer* ]] || last=no-answer
      if [[ $reply ]]; then last="answer $reply"; fi
      if [[ $reply && $reply != *[[:space:]]* ]]; then break 2; fi
    done
    sleep 0.05
  done
  echo "$last"`;

/** Throws unless a pod on the node is given an address for the name, and can connect to each of the peers. */
export async function tryFromPod(world: World, node: string, dns: Peer, name: string, peers: Peer[]): Promise<void> {
  const type = isIPv6(dns.address) ? 'AAAA' : 'A';
  const query = encode({ type: 'query', id: 1, flags: RECURSION_DESIRED, questions: [{ type, name }] });
  const values = [dns.address, query.toString('base64'), ...peers.map(({ address, port }) => `${address}/${port}`)];
  const printed = await onNode(world, node, shell(inPodNetworks, exchange, ...values));
  const [result, reply, unreached] = printed.trim().split(/\s+/);
  if (result === 'no-pod') throw new NotYet(`no pod has got a network on ${node}`);
  if (!reply) throw new NotYet(`cluster DNS at ${dns.address} does not answer a pod on ${node}`);
  const { answers = [] } = decode(Buffer.from(reply, 'base64'));
  if (!answers.some((answer) => answer.type === type)) throw new NotYet(`cluster DNS has no address for ${name}`);
  if (unreached) throw new NotYet(`a pod on ${node} cannot connect to ${unreached.replace('/', ' port ')}`);
}
