import type { V1Namespace } from '@kubernetes/client-node';
import { partsOf, shortSubject } from '../../base/subject.ts';
import { listed } from '../../base/text.ts';
import { formatDuration } from '../../base/time.ts';
import { controllerLogs, controllersOf, errorsAbout } from '../../history/controllers.ts';
import { eventsAbout } from '../../history/events.ts';
import { quoted } from '../../history/logs/logs.ts';
import { allObjects, namesakes, objectsOf, type Ref, type Tracked } from '../../history/objects.ts';
import { distinct, graceEndOf, podsHolding, podsIn, podsOfWorkload, seenPods } from '../../history/pods.ts';
import { overlap, waitedInVain, type Span } from '../../history/spans.ts';
import type { Raw } from '../../kube/objects.ts';
import { containerStatuses } from '../../kube/pods.ts';
import { conditionText } from '../../readiness/verdict.ts';
import { seenUntil, type Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import { evidenceOf, linksTo, problemAbout, statusEvidence, type Problem } from '../problem.ts';

/** Deletions that are stuck. */
export const deletions: Analyser = {
  name: 'deletions',
  problems(recording) {
    const held = allObjects(recording).flatMap((object) => heldProblem(recording, object) ?? []);
    return [...held, ...lingeringPods(recording, held), ...stuckNamespaces(recording, held)];
  },
};

const warningsSince = (recording: Recording, object: Tracked, span: Span) =>
  eventsAbout(recording, object, span).filter(({ isWarning, until }) => isWarning && until >= span.since);

/** It was last seen before its pods had to stop, or so soon after that its controller had no time. */
const isInGrace = (recording: Recording, object: Tracked): boolean =>
  Math.min(object.until, seenUntil(recording)) < graceEndOf(recording, object) + 10_000;

function heldProblem(recording: Recording, object: Tracked): Problem | undefined {
  const { ref, resource, name, deletedAt, until, sightings } = object;
  if (!deletedAt) return undefined;
  const held = sightings.findLast(({ state }) => state.metadata.deletionTimestamp && state.metadata.finalizers?.length);
  if (!held) return undefined;
  const { finalizers = [], deletionTimestamp = '' } = held.state.metadata;
  // A pod has until then to stop.
  const span = { since: Math.max(deletedAt, Date.parse(deletionTimestamp) || 0), until };
  if (span.since > Math.min(until, seenUntil(recording))) return undefined;
  const { workloads } = controllersOf(recording, object);
  const logged = errorsAbout(recording, object, span).at(-1);
  const warning = warningsSince(recording, object, span).at(-1);
  const hasLeft = (workload: Ref) =>
    podsOfWorkload(recording, workload).every(({ deletedAt = Infinity }) => deletedAt < until);
  const users = resource === 'persistentvolumeclaims' ? podsHolding(recording, object).filter(({ gone }) => !gone) : [];
  const names = (refs: Ref[]) => listed(distinct(refs).map(({ subject }) => shortSubject(subject)));
  const why = [
    logged && controllerLogs(logged),
    workloads.length > 0 && workloads.every(hasLeft) && `. Its controller ${names(workloads)} was removed first`,
    users.length > 0 && `. It is still used by ${names(users.map(({ workload }) => workload))}`,
    warning && `. An Event says ${quoted(warning.message)}`,
  ].find(Boolean);
  // The CRD's own finalizer waits for its objects.
  const instances = object.kind === 'CustomResourceDefinition' ? objectsOf(recording, name) : [];
  // A controller that is slow looks the same at first.
  const lasted = Math.min(until, seenUntil(recording)) - span.since;
  const waited = `${until < Infinity ? 'waited' : 'had so far waited'} ${formatDuration(lasted)} in deletion for`;
  const isEarly = isInGrace(recording, object);
  const brief = `${!isEarly && (why || lasted >= waitedInVain) ? 'is stuck in deletion on' : waited} the finalizer ${listed(finalizers)}`;
  return {
    ...problemAbout(ref, span, isEarly ? 'stuck-finalizer:in-grace' : 'stuck-finalizer'),
    message: brief + (why || ''),
    brief,
    field: { key: 'finalizers' },
    evidence: [
      statusEvidence(`deleted, with the finalizers ${finalizers.join(', ')}`, span.since),
      ...evidenceOf(logged?.line, warning),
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

const hasLingered = (recording: Recording, { deletedAt = Infinity, until }: Tracked): boolean =>
  Math.min(until, seenUntil(recording)) - deletedAt >= longestStop;

function lingeringPods(recording: Recording, held: Problem[]): Problem[] {
  const known = new Set(held.map(({ object }) => object.uid));
  return [...seenPods(recording).values()].flatMap((pod): Problem | [] => {
    if (known.has(pod.uid) || !hasLingered(recording, pod)) return [];
    const span = { since: pod.deletedAt ?? 0, until: pod.until };
    const node = pod.last.state.spec?.nodeName;
    const warning = warningsSince(recording, pod, span).findLast(({ reason }) => reason !== 'Unhealthy');
    // The last moments of one that went in the end say nothing of what held it up.
    const { state } = pod.sightings.findLast(({ at }) => at < pod.until - 5000) ?? pod.last;
    const running = containerStatuses(state).flatMap(({ name, state }) => (state?.running ? name : []));
    const slow = `container ${listed(running)} has not stopped, perhaps because its termination grace period is long`;
    const isEarly = !warning && isInGrace(recording, pod);
    const reason = isEarly ? 'stuck-terminating:in-grace' : 'stuck-terminating';
    const message = `is ${isEarly ? 'still' : 'stuck'} terminating: ${warning?.message ?? (running.length > 0 ? slow : `${node} has not removed it`)}`;
    const links = linksTo('node', namesakes(recording, 'nodes', undefined, node));
    return { ...problemAbout(pod.ref, span, reason), message, evidence: evidenceOf(warning), links };
  });
}

function stuckNamespaces(recording: Recording, held: Problem[]): Problem[] {
  const lasting = held.filter(({ since, until }) => Math.min(until, seenUntil(recording)) - since > 5000);
  const heldIn = Map.groupBy(lasting, ({ object }) => partsOf(object.subject).namespace);
  const holding = ({ status }: Raw<V1Namespace>) => status?.conditions?.filter(({ status }) => status === 'True') ?? [];
  return objectsOf<Raw<V1Namespace>>(recording, 'namespaces').flatMap((namespace): Problem | [] => {
    const { ref, name, deletedAt: since, until, sightings } = namespace;
    const conditions = sightings.map(({ state }) => holding(state)).findLast(({ length }) => length > 0) ?? [];
    const failure = conditions.find(({ type }) => /(?<!DeletionContent)Failure$/.test(type));
    const objects = (heldIn.get(name) ?? []).flatMap((each) => (overlap(each, namespace) ? each.object : []));
    // Its pods may rightly take their time to stop.
    if (since === undefined || (!failure && objects.length === 0 && !hasLingered(recording, namespace))) return [];
    const telling = failure ?? conditions.find(({ message }) => message?.includes('webhook')) ?? conditions.at(-1);
    const lingering = podsIn(recording, name).filter((pod) => hasLingered(recording, pod));
    const isEarly = !failure && isInGrace(recording, namespace);
    return {
      ...problemAbout(ref, { since, until }, isEarly ? 'stuck-namespace:in-grace' : 'stuck-namespace'),
      message: `is ${isEarly ? 'still' : 'stuck'} in deletion${telling ? `: ${telling.message}` : ''}`,
      evidence: conditions.map((each) => statusEvidence(conditionText(each), since)),
      links: linksTo('deletion', [...objects, ...lingering]),
      clues: conditions.map(({ message = '' }) => ({ text: message })),
    };
  });
}
