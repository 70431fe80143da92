import type { V1Namespace } from '@kubernetes/client-node';
import { partsOf, shortSubject } from '../../base/subject.ts';
import { listed } from '../../base/text.ts';
import { controllersOf, errorsAbout } from '../../history/controllers.ts';
import { eventEvidence, eventsAbout } from '../../history/events.ts';
import { logEvidence, quoted } from '../../history/logs/logs.ts';
import { allObjects, namesakes, objectsOf, type Ref, type Tracked } from '../../history/objects.ts';
import { claimsOf, distinct, podsIn, podsOfWorkload, seenPods } from '../../history/pods.ts';
import { overlap } from '../../history/spans.ts';
import type { Raw } from '../../kube/objects.ts';
import { containerStatuses } from '../../kube/pods.ts';
import { conditionText } from '../../readiness/verdict.ts';
import type { Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import { linksTo, type Problem } from '../problem.ts';

/** Deletions that are stuck. */
export const deletions: Analyser = {
  name: 'deletions',
  problems(recording) {
    const held = allObjects(recording).flatMap((object) => heldProblem(recording, object) ?? []);
    return [...held, ...lingeringPods(recording, held), ...stuckNamespaces(recording, held)];
  },
};

function heldProblem(recording: Recording, object: Tracked): Problem | undefined {
  const { ref, resource, namespace, name, deletedAt, until, sightings } = object;
  const held =
    deletedAt &&
    sightings.findLast(({ state }) => state.metadata.deletionTimestamp && state.metadata.finalizers?.length);
  if (!held) return undefined;
  const { finalizers = [], deletionTimestamp = '' } = held.state.metadata;
  // A pod has until then to stop.
  const span = { since: Math.max(deletedAt, Date.parse(deletionTimestamp) || 0), until };
  if (span.since > Math.min(until, recording.endedAt)) return undefined;
  const { workloads } = controllersOf(recording, object);
  const logged = errorsAbout(recording, object, span).at(-1);
  const warning = eventsAbout(recording, object, span).findLast(
    ({ isWarning, until }) => isWarning && until >= span.since,
  );
  const hasLeft = (workload: Ref) =>
    podsOfWorkload(recording, workload).every(({ deletedAt = Infinity }) => deletedAt < until);
  const users =
    resource === 'persistentvolumeclaims'
      ? podsIn(recording, namespace).filter(({ gone, last }) => !gone && claimsOf(last.state).includes(name))
      : [];
  const names = (refs: Ref[]) => listed(distinct(refs).map(({ subject }) => shortSubject(subject)));
  const why = [
    logged && `. Its controller ${names([logged.workload])} logs ${quoted(logged.line.text)}`,
    workloads.length > 0 && workloads.every(hasLeft) && `. Its controller ${names(workloads)} was removed first`,
    users.length > 0 && `. It is still used by ${names(users.map(({ workload }) => workload))}`,
    warning && `. An Event says ${quoted(warning.message)}`,
  ].find(Boolean);
  // The CRD's own finalizer waits for its objects.
  const instances = object.kind === 'CustomResourceDefinition' ? objectsOf(recording, name) : [];
  const brief = `is stuck in deletion on the finalizer ${listed(finalizers)}`;
  return {
    ...span,
    object: ref,
    reason: 'stuck-finalizer',
    message: brief + (why || ''),
    brief,
    field: { key: 'finalizers' },
    evidence: [
      { source: 'status', at: span.since, text: `deleted, with the finalizers ${finalizers.join(', ')}` },
      ...(logged ? [logEvidence(logged.line)] : []),
      ...(warning ? [eventEvidence(warning)] : []),
    ],
    links: [
      ...linksTo('controller', workloads),
      ...linksTo('deletion', [...users, ...instances]),
      ...linksTo('deletion', finalizers.includes('foregroundDeletion') ? [ref] : [], true),
      ...linksTo('suspects', why ? [] : workloads),
    ],
    clues: logged && [{ text: logged.line.text, hosts: logged.line.hosts }],
  };
}

// Twice the usual grace period.
const longestStop = 60_000;

const hasLingered = ({ endedAt }: Recording, { deletedAt = Infinity, until }: Tracked): boolean =>
  Math.min(until, endedAt) - deletedAt >= longestStop;

function lingeringPods(recording: Recording, held: Problem[]): Problem[] {
  const known = new Set(held.map(({ object }) => object.uid));
  return [...seenPods(recording).values()].flatMap((pod): Problem | [] => {
    if (known.has(pod.uid) || !hasLingered(recording, pod)) return [];
    const { deletedAt: since = 0, until } = pod;
    const node = pod.last.state.spec?.nodeName;
    const warning = eventsAbout(recording, pod, { since, until }).findLast(
      (event) => event.isWarning && event.reason !== 'Unhealthy' && event.until >= since,
    );
    // The last moments of one that went in the end say nothing of what held it up.
    const { state } = pod.sightings.findLast(({ at }) => at < until - 5000) ?? pod.last;
    const running = containerStatuses(state).flatMap(({ name, state }) => (state?.running ? name : []));
    const why =
      warning?.message ??
      (running.length > 0
        ? `container ${listed(running)} has not stopped, perhaps because its termination grace period is long`
        : `${node} has not removed it`);
    return {
      object: pod.ref,
      reason: 'stuck-terminating',
      message: `is stuck terminating: ${why}`,
      since,
      until,
      evidence: warning ? [eventEvidence(warning)] : [],
      links: linksTo('node', namesakes(recording, 'nodes', undefined, node)),
    };
  });
}

function stuckNamespaces(recording: Recording, held: Problem[]): Problem[] {
  const lasting = held.filter(({ since, until }) => Math.min(until, recording.endedAt) - since > 5000);
  const heldIn = Map.groupBy(lasting, ({ object }) => partsOf(object.subject).namespace);
  const holding = ({ status }: Raw<V1Namespace>) => status?.conditions?.filter(({ status }) => status === 'True') ?? [];
  return objectsOf<Raw<V1Namespace>>(recording, 'namespaces').flatMap((namespace): Problem | [] => {
    const { ref, name, deletedAt: since, until, sightings } = namespace;
    const conditions = sightings.map(({ state }) => holding(state)).findLast(({ length }) => length > 0) ?? [];
    const failure = conditions.find(
      ({ type }) => type.endsWith('Failure') && type !== 'NamespaceDeletionContentFailure',
    );
    const objects = (heldIn.get(name) ?? []).flatMap((each) => (overlap(each, namespace) ? each.object : []));
    // Its pods may rightly take their time to stop.
    if (since === undefined || (!failure && objects.length === 0 && !hasLingered(recording, namespace))) return [];
    const telling = failure ?? conditions.find(({ message }) => message?.includes('webhook')) ?? conditions.at(-1);
    const lingering = podsIn(recording, name).filter((pod) => hasLingered(recording, pod));
    return {
      object: ref,
      reason: 'stuck-namespace',
      message: `is stuck in deletion${telling ? `: ${telling.message}` : ''}`,
      since,
      until,
      evidence: conditions.map((each) => ({ source: 'status', at: since, text: conditionText(each) })),
      links: linksTo('deletion', [...objects, ...lingering]),
      clues: conditions.map(({ message = '' }) => ({ text: message })),
    };
  });
}
