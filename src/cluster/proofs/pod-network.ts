import { decode, encode, RECURSION_DESIRED } from 'dns-packet';
import { NotYet } from '../../base/poll.ts';
import type { World } from '../../base/world.ts';
import { ApiError, type Api } from '../api.ts';
import { onNode, shell } from '../docker.ts';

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
    metadata: { name: `kindguard-probe-${id}-${node}`, labels: { [probeLabel]: id } },
    spec: {
      nodeName: node,
      tolerations: [{ operator: 'Exists' }],
      automountServiceAccountToken: false,
      terminationGracePeriodSeconds: 0,
      containers: [{ name: 'pause', image, imagePullPolicy: 'Never' }],
    },
  };
  await api.send('POST', pods, { signal, body }).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.code === 409)) throw error;
  });
}

export async function removeProbePods(api: Api, signal: AbortSignal, id: string): Promise<void> {
  await api.send('DELETE', pods, { signal, query: { labelSelector: `${probeLabel}=${id}` } });
}

/** The addresses that a pod on the node is given for the name. */
export async function resolveFromPod(
  world: World,
  node: string,
  server: string,
  name: string,
  type: 'A' | 'AAAA',
): Promise<string[]> {
  const query = encode({ type: 'query', id: 1, flags: RECURSION_DESIRED, questions: [{ type, name }] }).toString(
    'base64',
  );
  const exchange =
    'exec 3<>"/dev/udp/$1/53"; base64 --decode <<<"$2" >&3; dd bs=512 count=1 status=none <&3 | base64 --wrap=0';
  const reply = await fromPod(world, node, `cluster DNS at ${server}`, exchange, server, query);
  const { answers = [] } = decode(Buffer.from(reply, 'base64'));
  return answers.flatMap((answer) => (answer.type === type ? answer.data : []));
}

export async function connectFromPod(world: World, node: string, address: string, port: number): Promise<void> {
  await fromPod(
    world,
    node,
    `${address} port ${port}`,
    'exec 3<>"/dev/tcp/$1/$2"; echo connected',
    address,
    String(port),
  );
}

// Tries for a couple of seconds itself, because a `docker exec` for each try would take longer than the try.
const inPodNetworks = `
  shopt -s nullglob
  last=no-pod
  while ((SECONDS < 3)); do
    for network in /run/netns/cni-*; do
      last=no-answer
      reply=$(timeout 0.5 nsenter --net="$network" bash -ec "$1" bash "$2" "$3" 2>/dev/null) || true
      if [[ $reply ]]; then echo "answer $reply"; exit; fi
    done
    sleep 0.1
  done
  echo "$last"`;

async function fromPod(
  world: World,
  node: string,
  peer: string,
  script: string,
  ...values: [string, string]
): Promise<string> {
  const [result, reply] = (await onNode(world, node, shell(inPodNetworks, script, ...values))).trim().split(' ');
  if (reply) return reply;
  throw new NotYet(
    result === 'no-pod' ? `no pod has got a network on ${node}` : `${peer} does not answer a pod on ${node}`,
  );
}
