import type { V1DaemonSet } from '@kubernetes/client-node';
import { absent, episodesOf, objectsOf, type Tracked } from '../../history/objects.ts';
import { overlap } from '../../history/spans.ts';
import type { Raw } from '../../kube/objects.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import { linksTo, problemAbout, statusEvidence, type Link, type Problem } from '../problem.ts';

/** A DaemonSet, or a Deployment. */
type Part = Raw<V1DaemonSet> & { spec?: { replicas?: number }; status?: { readyReplicas?: number } };

const effects = {
  dns: 'no name resolves in the cluster',
  proxy: 'new and changed Services cannot be reached',
  cni: 'pods may have no network',
};

function roleOf({ kind, last: { state } }: Tracked<Part>): keyof typeof effects | undefined {
  const app = state.metadata.namespace === 'kube-system' && state.metadata.labels?.['k8s-app'];
  if (app === 'kube-dns' || app === 'kube-proxy') return app === 'kube-dns' ? 'dns' : 'proxy';
  const volumes = kind === 'DaemonSet' ? state.spec?.template.spec?.volumes : [];
  return volumes?.some(({ hostPath }) => hostPath?.path.startsWith('/etc/cni')) ? 'cni' : undefined;
}

/** One pod of CoreDNS serves all. The others are needed on each node. */
function faultOf({ kind, spec, status }: Part): string | false {
  if (kind === 'Deployment')
    return spec?.replicas === 0 ? 'is scaled to 0 replicas' : !status?.readyReplicas && 'has no pod that is ready';
  const { numberReady = 0, desiredNumberScheduled: wanted = 0 } = status ?? {};
  return wanted === 0 ? 'fits no node' : numberReady < wanted && `is ready on ${numberReady} of ${wanted} nodes`;
}

const outages = perRecording((recording) => {
  const parts = ['daemonsets.apps', 'deployments.apps']
    .flatMap((resource) => objectsOf<Part>(recording, resource))
    .flatMap((part) => [roleOf(part) ?? []].flat().map((role) => ({ part, role })));
  return parts.flatMap(({ part, role }) => {
    // A mesh's plugin only adds to the CNI that is there. Cilium can do the work of kube-proxy too.
    const hasStandIn = parts.some((other) =>
      other.part.since > part.since + 20_000
        ? other.role === role || (other.role === 'cni' && role === 'proxy')
        : other.role === role && other.part !== part && !other.part.gone,
    );
    const deletion = part.gone ? [{ since: part.gone.at, until: Infinity, fault: 'has been deleted' }] : [];
    return [...episodesOf(part, faultOf), ...deletion].flatMap(({ since, until, fault }) => {
      const isRemoved = !fault.includes('ready');
      const object = since === part.gone?.at ? absent(part.ref.subject) : part.ref;
      const problem: Problem = {
        ...problemAbout(object, { since, until }, isRemoved ? 'network-down:removed' : 'network-down'),
        message: `${fault}, so ${effects[role]}`,
        brief: `is down, and ${effects[role]}`,
        evidence: [statusEvidence(`it ${fault}`, since)],
        links: isRemoved ? [] : linksTo('owns', [part]),
      };
      return isRemoved && hasStandIn ? [] : { problem, role };
    });
  });
});

const noAnswer =
  /timed? ?out|deadline exceeded|refused|unreachable|no route to|(can.?t|cannot|could ?n.t|unable to|failed to) (connect|reach)|ECONN|waiting for/i;
const noName = /lookup |no such host|ENOTFOUND|EAI_AGAIN|bad address|not known|resol(ve|ution)|UnknownHost|:53\b/i;

function links(recording: Recording, problem: Problem): Link[] {
  const said = (problem.clues ?? []).map(({ text }) => text).filter((text) => !/127\.0\.0\.1|localhost/.test(text));
  const follows = (role: keyof typeof effects) =>
    problem.reason === 'failure' ||
    said.some((text) => noName.test(text) || (noAnswer.test(text) && (role !== 'dns' || !/refused/i.test(text)))) ||
    (role === 'cni' && /\bcni\b|network (plugin|not ready|for sandbox)/i.test(problem.message));
  // A part that keeps crashing is down many times, and its crash is one problem.
  const down = outages(recording).filter((each) => overlap(each.problem, problem) && follows(each.role));
  return linksTo('network', [...new Set(down.map((each) => each.problem.object))]);
}

/** CoreDNS, kube-proxy and the CNI, on which every pod depends. */
export const network: Analyser = {
  name: "the cluster's network",
  problems: (recording) => outages(recording).map(({ problem }) => problem),
  links,
};
