import type { V1EndpointSlice, V1Node, V1Service } from '@kubernetes/client-node';
import type { Finding } from '../../base/finding.ts';
import { seeManual } from '../../base/manual.ts';
import { DeadlineError, NotYet, poll } from '../../base/poll.ts';
import { forEach, together } from '../../base/together.ts';
import type { World } from '../../base/world.ts';
import type { Api } from '../../kube/api.ts';
import { watchChanges } from '../../kube/changes.ts';
import type { Raw } from '../../kube/objects.ts';
import { whyLacking } from '../../kube/server-version.ts';
import type { Session } from '../../session/session.ts';
import type { KindConfig } from '../config/schema.ts';
import { forgetUnansweredConnections } from './early-connections.ts';
import { whyNotReady } from './node-ready.ts';
import { probeNow } from './probe-now.ts';
import { pauseImageOf, removeProbePods, startProbePod, tryFromPod, type Peer } from './probe-pods.ts';
import { proof, skippedProof } from './proof.ts';

interface Service {
  namespace: string;
  name: string;
}

export interface ReadinessRequest {
  api: Api;
  /** The server's. */
  version?: string;
  session: Pick<Session, 'id' | 'nodes' | 'ownership'>;
  networking: KindConfig['networking'];
  domain: string;
  /** Services that pods must be able to connect to, besides DNS. */
  services: Service[];
  within: number;
}

/** Waits until the attempt holds, within what is left of the one deadline. */
type Wait = <T>(attempt: (world: World) => Promise<T>) => Promise<T>;

const help = seeManual('the-cluster-does-not-get-ready');

const skipped = skippedProof('ready');

/** Proves what the job's first pod needs, on every node. */
export async function proveReady(world: World, request: ReadinessRequest): Promise<Finding[]> {
  if (request.within === 0) return [skipped('cluster', 'not proven, because wait is 0s')];
  const end = performance.now() + request.within;
  using changes = watchChanges(request.api, ['/api/v1/nodes', '/apis/discovery.k8s.io/v1/endpointslices']);
  const wait: Wait = (attempt) => {
    const options = { within: Math.max(end - performance.now(), 0), every: 400, changed: changes.next };
    return poll({ ...options, signal: world.signal }, (signal) => attempt({ ...world, signal })).catch(
      (error: unknown) => {
        throw error instanceof DeadlineError ? new DeadlineError(request.within, error.last) : error;
      },
    );
  };
  const [account, nodes] = await together(world, [
    (world) => proveServiceAccount(world, request, wait),
    (world) => forEach(world, request.session.nodes, (world, { name }) => proveNode(world, request, name, wait)),
  ]);
  await removeProbePods(request.api, world.signal, request.session.id).catch(() =>
    world.log.info('the probe pods stay'),
  );
  return [...nodes.flat(), account];
}

function proveServiceAccount(world: World, { api, version }: ReadinessRequest, wait: Wait): Promise<Finding> {
  return proof(world, { check: 'ready', subject: 'default service account' }, help, async () => {
    // Without the first a pod is refused, and without the second it cannot mount its token.
    const rootCa = whyLacking('rootCa', version) ? [] : ['configmaps/kube-root-ca.crt'];
    for (const object of ['serviceaccounts/default', ...rootCa]) {
      await wait(async ({ signal }) => {
        if (!(await api.find(`/api/v1/namespaces/default/${object}`, { signal })))
          throw new NotYet(`${object} does not exist`);
      });
    }
    return 'exists';
  });
}

async function proveNode(world: World, request: ReadinessRequest, node: string, wait: Wait): Promise<Finding[]> {
  const { api, networking } = request;
  const [readySubject, dnsSubject] = [`node ${node}`, `DNS on ${node}`];
  if (networking?.disableDefaultCNI) {
    return [readySubject, dnsSubject].map((subject) =>
      skipped(subject, 'needs a CNI, and the config disables the default one'),
    );
  }
  // Looked up while the node is still on its way. A failure counts only once the image is needed.
  const image = pauseImageOf(world, node);
  image.catch(() => undefined);
  const ready = await proof(world, { check: 'ready', subject: readySubject }, help, () =>
    wait(async ({ signal }) => {
      const object = await api.find<Raw<V1Node>>(`/api/v1/nodes/${node}`, { signal });
      const reason = whyNotReady(node, object);
      if (reason) throw new NotYet(reason);
      return `Ready, with Kubernetes ${object?.status?.nodeInfo?.kubeletVersion}`;
    }),
  );
  if (ready.outcome !== 'pass') return [ready, skipped(dnsSubject, 'needs the node to be Ready')];
  if (networking?.kubeProxyMode === 'none')
    return [ready, skipped(dnsSubject, 'needs kube-proxy, and the config disables it')];
  const tooOld = whyLacking('endpointSlices', request.version);
  if (tooOld) return [ready, skipped(dnsSubject, tooOld)];
  return [
    ready,
    await proof(world, { check: 'ready', subject: dnsSubject }, help, async () =>
      proveDns(request, node, await image, wait),
    ),
  ];
}

async function proveDns(request: ReadinessRequest, node: string, image: string, wait: Wait): Promise<string> {
  const { api, session, domain, services } = request;
  const peerOf = (service: Service) => wait((world) => servedAddress(world, request, node, service));
  await wait(({ signal }) => startProbePod(api, signal, session.id, node, image));
  const peers: Peer[] = [];
  for (const service of services) peers.push(await peerOf(service));
  const dns = await peerOf({ namespace: 'kube-system', name: 'kube-dns' });
  const name = `kubernetes.default.svc.${domain}`;
  await wait((world) => tryFromPod(world, node, dns, name, peers));
  const reached = services.map(({ namespace, name }) => `${namespace}/${name}`).join(' and ');
  return `a pod resolves ${name}${reached && `, and reaches ${reached}`}`;
}

/** The Service's address, once something is ready behind it. Asking the API is far cheaper than trying from a pod. */
async function servedAddress(
  world: World,
  { api, session }: ReadinessRequest,
  node: string,
  { namespace, name }: Service,
): Promise<Peer> {
  const { signal } = world;
  const { items } = await api.list<Raw<V1EndpointSlice>>(
    `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`,
    {
      signal,
      query: { labelSelector: `kubernetes.io/service-name=${name}` },
    },
  );
  const endpoints = items.flatMap(({ endpoints }) => (endpoints as typeof endpoints | null) ?? []);
  if (!endpoints.some(({ conditions }) => conditions?.ready)) {
    // Each node's proof hurries the pods on that node.
    const own = session.ownership === 'made' ? endpoints.filter(({ nodeName }) => nodeName === node) : [];
    await Promise.all(own.map(({ targetRef }) => probeNow(api, signal, namespace, targetRef?.name ?? '')));
    if (own.length > 0 && name === 'kube-dns') await forgetUnansweredConnections(world, node);
    throw new NotYet(`the Service ${namespace}/${name} has no ready pod behind it`);
  }
  const { spec } = await api.get<Raw<V1Service>>(`/api/v1/namespaces/${namespace}/services/${name}`, { signal });
  return { address: spec?.clusterIP ?? '', port: spec?.ports?.[0]?.port ?? 0 };
}
