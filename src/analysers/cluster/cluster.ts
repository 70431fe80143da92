import type { V1APIService, V1Node } from '@kubernetes/client-node';
import { formatDuration } from '../../base/time.ts';
import { seenEvents } from '../../history/events.ts';
import { hostOf } from '../../history/logs/hosts.ts';
import { absent, objectsOf } from '../../history/objects.ts';
import { podsIn } from '../../history/pods.ts';
import { requestsOf } from '../../history/requests/requests.ts';
import type { Raw } from '../../kube/objects.ts';
import { conditionText } from '../../readiness/verdict.ts';
import { sourceOfKind } from '../../recording/entry.ts';
import { accessesOf, type Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import { linksTo, problemsIn, statusEvidence, wordsOf, type Link, type Problem } from '../problem.ts';

/** The cluster itself: its nodes, its API server and its aggregated APIs. */
export const cluster: Analyser = {
  name: 'the nodes and the API server',
  problems: (recording) => [nodeProblems, outages, stalls, apiServiceProblems].flatMap((find) => find(recording)),
  links,
};

const apiServer = absent('apiserver/kubernetes');

/** Operators add conditions of their own to a node, and `True` in one of those need not keep any pod from running. */
const badConditionsOf = ({ status }: Raw<V1Node>) =>
  (status?.conditions ?? []).filter(({ type, status }) =>
    type === 'Ready'
      ? status !== 'True'
      : status === 'True' && /^(Memory|Disk|PID)Pressure$|^NetworkUnavailable$/.test(type),
  );

const nodeProblems = (recording: Recording): Problem[] =>
  problemsIn(
    objectsOf<Raw<V1Node>>(recording, 'nodes'),
    (version) => badConditionsOf(version).find(({ type }) => type === 'Ready') ?? badConditionsOf(version)[0],
    ({ version, fault, since, until, isFirst }) => ({
      reason: fault.type !== 'Ready' ? 'node-pressure' : isFirst ? 'node-not-ready:at-start' : 'node-not-ready',
      message: `${until === Infinity ? 'has' : 'had'} ${conditionText(fault)}`,
      // A node that has gone silent is given this long before anything shows.
      since: fault.status === 'Unknown' ? since - 50_000 : since,
      seen: badConditionsOf(version).map(conditionText),
    }),
  );

/** The times in which the recorder itself could not reach the API server. */
function outages(recording: Recording): Problem[] {
  return accessesOf(recording, { name: sourceOfKind('pods') }).flatMap((entry, index, all): Problem | [] => {
    if (entry.type !== 'unreadable' || entry.denied || all[index - 1]?.type !== 'readable') return [];
    const [since, until] = [entry.at, all.slice(index).find(({ type }) => type === 'readable')?.at ?? Infinity];
    if (until - since < 3000 || (until === Infinity && recording.clusterDeleted)) return [];
    const lasting = until < Infinity ? `did not answer for ${formatDuration(until - since)}` : 'has stopped answering';
    const message = `${lasting}: ${entry.reason.replace(/^the API server did not answer \S+ \S+ /, '')}`;
    const evidence = [statusEvidence(entry.reason, since)];
    return { object: apiServer, reason: 'api-server-down', message, since, until, evidence };
  });
}

/** The times in which the API server was there, but slow: by its own account of requests, and by the kubelet's probes. */
function stalls(recording: Recording): Problem[] {
  const slow = requestsOf(recording).flatMap(({ at, verb, resource, inEtcd = 0, failure }) => {
    const said = /etcdserver: (request timed out|leader changed|too many requests).*/.exec(failure?.message ?? '')?.[0];
    const text = said ?? `a ${verb} of ${resource} waited ${formatDuration(inEtcd)} for etcd`;
    return said || inEtcd >= 5000 ? { since: at - inEtcd, until: at, source: 'audit' as const, text } : [];
  });
  const probed = seenEvents(recording).flatMap(({ object, reason, message, count, since, until }) => {
    const part = reason === 'Unhealthy' && /^kube-system\/pod\/(etcd|kube-apiserver)-/.exec(object.subject)?.[1];
    // Its probes fail at each start too, which is before anything is recorded.
    if (!part || count < 3 || until <= recording.startedAt + 15_000) return [];
    const text = `${part === 'etcd' ? part : 'it'} failed its probes: ${message}`;
    return { since: Math.max(since, until - 15_000), until, source: 'event' as const, text };
  });
  return [...slow, ...probed]
    .sort((a, b) => a.since - b.since)
    .map(({ source, text, ...span }) => {
      const evidence = [{ source, at: span.until, text }];
      return { ...span, object: apiServer, reason: 'api-server-stalled', message: `stalled: ${text}`, evidence };
    });
}

/** Those that a pod serves. */
const apiServices = (recording: Recording) =>
  objectsOf<Raw<V1APIService>>(recording, 'apiservices.apiregistration.k8s.io').filter(
    ({ last }) => last.state.spec?.service,
  );

const apiServiceProblems = (recording: Recording): Problem[] =>
  problemsIn(
    apiServices(recording),
    ({ status }) => status?.conditions?.find(({ status }) => status !== 'True'),
    ({ version, fault }) => ({
      reason: 'api-service-unavailable',
      message: `is not available: ${fault.message ?? fault.reason}`,
      seen: [conditionText(fault)],
      clues: [{ text: '', hosts: [hostOf({ ...version.spec?.service, port: undefined })], isCertain: true }],
    }),
  );

function links(recording: Recording, problem: Problem): Link[] {
  const { object } = problem;
  const text = wordsOf(problem);
  const controlPlane = (component: string) =>
    podsIn(recording, 'kube-system').flatMap(({ name, workload }) =>
      name.startsWith(`${component}-`) ? workload : [],
    );
  const isNamed = ({ name }: { name: string }) => {
    const [version, ...group] = name.split('.');
    return text.includes(`${group.join('.')}/${version}`) || text.includes(`.${group.join('.')})`);
  };
  const usesApi =
    /leader ?election|kubernetes\.default|\.0\.1:443\b|:6443\b|etcdserver:|request did not complete|in the time allotted/i.test(
      text,
    ) || object.subject.includes('/pod/kube-');
  return [
    ...linksTo('calls', [usesApi ? apiServer : undefined, ...apiServices(recording).filter(isNamed)]),
    ...linksTo('suspects', problem.reason === 'failure' ? [apiServer] : []),
    ...linksTo('controller', text.includes('"default-scheduler" has not') ? controlPlane('kube-scheduler') : []),
    ...linksTo('controller', text.includes('seen by its controller') ? controlPlane('kube-controller-manager') : []),
  ];
}
