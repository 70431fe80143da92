import { formatDuration } from '../../base/time.ts';
import { livesOf } from '../../recording/lives.ts';
import { entriesOf, type Recording } from '../../recording/recording.ts';
import { conditionText, episodesOf, thingsOf, type KeptCondition } from '../facts.ts';
import { hostOf } from '../services/service-source.ts';
import type { Subject } from '../subject.ts';
import { partsOf, type Trouble } from '../trouble.ts';
import { pods } from '../workloads/pod-source.ts';
import { podsIn } from '../workloads/workload-index.ts';
import { apiServices } from './api-service-source.ts';
import { namespaces } from './namespace-source.ts';
import { nodes } from './node-source.ts';

/** The cluster itself: its nodes, namespaces, API server and aggregated APIs. */
export const cluster: Subject = {
  sources: [nodes, namespaces, apiServices],
  things: (recording) => thingsOf(recording, nodes, namespaces, apiServices),
  troubles: (recording) => [...nodeTroubles(recording), ...outages(recording), ...apiServiceTroubles(recording)],
  dependencies,
};

const apiServer = 'apiserver/kubernetes';

/** Operators add conditions of their own to a node, and `True` in one of those need not keep any pod from running. */
const isKubernetesOwn = ({ type }: KeptCondition): boolean =>
  ['Ready', 'MemoryPressure', 'DiskPressure', 'PIDPressure', 'NetworkUnavailable'].includes(type);

function nodeTroubles(recording: Recording): Trouble[] {
  return livesOf(recording, nodes)
    .flatMap((life) =>
      episodesOf(
        life,
        ({ conditions }) => conditions.find(({ type }) => type === 'Ready') ?? conditions.find(isKubernetesOwn),
      ),
    )
    .map(({ state, fault, since, until, isFirst }) => ({
      subject: state.subject,
      reason: fault.type === 'Ready' ? 'node-not-ready' : 'node-pressure',
      message: `${until === Infinity ? 'has' : 'had'} ${conditionText(fault)}`,
      // A node that has gone silent is given this long before anything shows.
      since: fault.status === 'Unknown' ? since - 50_000 : since,
      until,
      weight: 'cluster',
      isNotable: !isFirst,
      isTransitional: isFirst,
      evidence: state.conditions.map((each) => ({ source: 'status', at: since, text: conditionText(each) })),
    }));
}

/** The times in which the recorder itself could not reach the API server. */
function outages(recording: Recording): Trouble[] {
  const accesses = entriesOf(recording, pods).filter(({ type }) => type === 'readable' || type === 'unreadable');
  return accesses.flatMap((entry, index): Trouble[] => {
    if (entry.type !== 'unreadable' || entry.denied || accesses[index - 1]?.type !== 'readable') return [];
    const until = accesses.slice(index).find(({ type }) => type === 'readable')?.at ?? Infinity;
    if (until - entry.at < 3000 || (until === Infinity && recording.clusterDeleted)) return [];
    const lasting =
      until === Infinity ? 'has stopped answering' : `did not answer for ${formatDuration(until - entry.at)}`;
    return [
      {
        subject: apiServer,
        reason: 'api-server-down',
        message: `${lasting}: ${entry.reason.replace(/^the API server did not answer \S+ \S+ /, '')}`,
        since: entry.at,
        until,
        weight: 'cluster',
        isNotable: true,
        evidence: [{ source: 'status', at: entry.at, text: entry.reason }],
        // Its own pod's restart is only reported once it is back.
        explains: () => true,
      },
    ];
  });
}

function apiServiceTroubles(recording: Recording): Trouble[] {
  return livesOf(recording, apiServices)
    .flatMap((life) => episodesOf(life, ({ unavailable }) => unavailable))
    .map(({ state, fault, since, until }) => ({
      subject: state.subject,
      reason: 'api-service-unavailable',
      message: `is not available: ${fault.message ?? fault.reason}`,
      since,
      until,
      weight: 'blocking',
      isTransitional: true,
      evidence: [{ source: 'status', at: since, text: conditionText(fault) }],
      clues: [{ text: '', hosts: [hostOf(state.backend)], isCertain: true }],
    }));
}

function dependencies(recording: Recording, { subject, message, clues = [] }: Trouble): string[] {
  const text = [message, ...clues.map((each) => each.text)].join('\n');
  const controlPlane = (component: string) =>
    podsIn(recording, 'kube-system').flatMap(({ workload }) =>
      workload.includes(`/pod/${component}-`) ? workload : [],
    );
  const namesApi = (apiService: string) => {
    const [version, ...group] = partsOf(apiService).name.split('.');
    return text.includes(`${group.join('.')}/${version}`) || text.includes(`.${group.join('.')})`);
  };
  const usesApi =
    /leader ?election|kubernetes\.default|\.0\.1:443\b|:6443\b/i.test(text) || subject.includes('/pod/kube-');
  return [
    ...(usesApi ? [apiServer] : []),
    ...(text.includes('"default-scheduler" has not') ? controlPlane('kube-scheduler') : []),
    ...(text.includes('seen by its controller') ? controlPlane('kube-controller-manager') : []),
    ...livesOf(recording, apiServices)
      .map(({ last }) => last.state.subject)
      .filter(namesApi),
  ];
}
