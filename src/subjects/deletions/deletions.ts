import { listed } from '../../base/text.ts';
import { livesOf } from '../../recording/lives.ts';
import type { Recording } from '../../recording/recording.ts';
import { namespaces } from '../cluster/namespace-source.ts';
import { controllersOf, errorAbout, seenResources } from '../custom-resources/controllers.ts';
import { eventEvidence, eventsAbout } from '../events/event-index.ts';
import { conditionText, deletionOf } from '../facts.ts';
import { logEvidence, quoted } from '../logs/log-index.ts';
import type { Subject } from '../subject.ts';
import { partsOf, shortSubject, type Span, type Trouble } from '../trouble.ts';
import { podsIn, podsOfWorkload, seenPods } from '../workloads/workload-index.ts';
import { finalizing } from './finalizer-source.ts';

/** Deletions that are stuck. */
export const deletions: Subject = {
  sources: [finalizing],
  troubles(recording) {
    const held = heldObjects(recording).map((each) => heldTrouble(recording, each));
    const objects = [...held, ...lingeringPods(recording, held)];
    return [...objects, ...stuckNamespaces(recording, objects)];
  },
  unread: (recording) =>
    livesOf(recording, finalizing).flatMap(({ uid, last: { state }, gone }) =>
      'unreadable' in state && !gone && !recording.clusterDeleted
        ? `the finalizers of ${uid}: ${state.unreadable}`
        : [],
    ),
};

interface Held extends Span {
  subject: string;
  finalizers: string[];
  group?: string;
  resource?: string;
  expected?: boolean;
}

const stuck = { weight: 'blocking', isOfDeletion: true, isTransitional: true } as const;

/** Custom resources are watched. Any other kind is only looked at when somebody asks. */
function heldObjects(recording: Recording): Held[] {
  // The server keeps whole seconds. Rounded down, a test's clean-up would seem to have begun before its step failed.
  const sampled = livesOf(recording, finalizing).flatMap(({ uid, last: { state }, gone }) =>
    'due' in state && !gone ? { ...state, subject: uid, since: Date.parse(state.due) + 999, until: Infinity } : [],
  );
  const watched = seenResources(recording).flatMap((life) => {
    const { state } = life.sightings.findLast((each) => each.state.finalizers?.length) ?? {};
    const since = Math.min(
      deletionOf(life) ?? Infinity,
      sampled.find(({ subject }) => subject === state?.subject)?.since ?? Infinity,
    );
    return state ? { ...state, finalizers: state.finalizers ?? [], since, until: life.gone?.at ?? Infinity } : [];
  });
  const known = new Set(watched.map(({ subject }) => subject));
  return [...watched, ...sampled.filter(({ subject }) => !known.has(subject))].filter(({ expected }) => !expected);
}

function heldTrouble(recording: Recording, held: Held): Trouble {
  const { subject, finalizers, since, until, group = '', resource = '' } = held;
  const { namespace, kind, name } = partsOf(subject);
  const { workloads } = controllersOf(recording, { subject, group, resource });
  const logged = errorAbout(recording, subject, workloads, held);
  const warning = eventsAbout(recording, held, held).findLast(({ isWarning, until }) => isWarning && until >= since);
  const hasLeft = (workload: string) =>
    podsOfWorkload(recording, workload).every((pod) => (deletionOf(pod) ?? Infinity) < until);
  const users =
    kind === 'persistentvolumeclaim'
      ? podsIn(recording, namespace).filter(({ spec, gone }) => !gone && spec?.claims.includes(name))
      : [];
  const why = [
    logged && `. Its controller ${shortSubject(logged.workload)} logs ${quoted(logged.error.text)}`,
    workloads.length > 0 &&
      workloads.every(hasLeft) &&
      `. Its controller ${listed(workloads.map(shortSubject))} was removed first`,
    users.length > 0 &&
      `. It is still used by ${listed([...new Set(users.map(({ workload }) => shortSubject(workload)))])}`,
    warning && `. An Event says ${quoted(warning.message)}`,
  ].find(Boolean);
  // The CRD's own finalizer waits for its objects.
  const instances =
    kind === 'customresourcedefinition'
      ? seenResources(recording)
          .map(({ last }) => last.state)
          .filter((each) => `${each.resource}.${each.group}` === name)
      : [];
  const brief = `is stuck in deletion on the finalizer ${listed(finalizers)}`;
  return {
    ...stuck,
    subject,
    reason: 'stuck-finalizer',
    message: brief + (why || ''),
    brief,
    field: { key: 'finalizers' },
    since,
    until,
    isUnexplained: !why,
    backOff: 60_000,
    evidence: [
      { source: 'status', at: since, text: `deleted, with the finalizers ${finalizers.join(', ')}` },
      ...(logged ? [logEvidence(logged.error)] : []),
      ...(warning ? [eventEvidence(warning)] : []),
    ],
    needs: [...workloads, ...users.map(({ last }) => last.state.subject), ...instances.map((each) => each.subject)],
    needsOwned: finalizers.includes('foregroundDeletion'),
    clues: logged && [{ text: logged.error.text, hosts: logged.error.hosts }],
    // What was wrong with it before is over, and what owned it may wait for it.
    explains: (other) =>
      other.subject !== subject && (other.isOfDeletion ?? other.needsOwned ?? other.reason === 'repeated-error'),
  };
}

// Twice the usual grace period.
const longestStop = 60_000;

function lingeringPods(recording: Recording, held: Trouble[]): Trouble[] {
  const known = new Set(held.map(({ subject }) => subject));
  return [...seenPods(recording).values()].flatMap((pod): Trouble[] => {
    const { subject, node = '' } = pod.last.state;
    const [since, until] = [deletionOf(pod) ?? Infinity, pod.gone?.at ?? Infinity];
    if (known.has(subject) || Math.min(until, recording.endedAt) - since < longestStop || since === Infinity) return [];
    const warning = eventsAbout(recording, { subject, uid: pod.uid }, { since, until }).findLast(
      (event) => event.isWarning && event.reason !== 'Unhealthy' && event.until >= since,
    );
    // The last moments of one that went in the end say nothing of what held it up.
    const { containers } = (pod.sightings.findLast(({ at }) => at < until - 5000) ?? pod.last).state;
    const running = containers.flatMap(({ name, runningSince }) => (runningSince ? name : []));
    const why =
      warning?.message ??
      (running.length > 0
        ? `container ${listed(running)} has not stopped, perhaps because its termination grace period is long`
        : `${node} has not removed it`);
    return [
      {
        ...stuck,
        subject,
        reason: 'stuck-terminating',
        message: `is stuck terminating: ${why}`,
        since,
        until,
        evidence: warning ? [eventEvidence(warning)] : [],
        needs: [`node/${node}`],
      },
    ];
  });
}

function stuckNamespaces(recording: Recording, objects: Trouble[]): Trouble[] {
  return livesOf(recording, namespaces).flatMap((life): Trouble[] => {
    const { subject, conditions, deleting } =
      life.sightings.findLast(({ state }) => state.conditions.length > 0)?.state ?? life.last.state;
    const [since = 0, until] = [deletionOf(life), life.gone?.at ?? Infinity];
    const failure = conditions.find(
      ({ type }) => type.endsWith('Failure') && type !== 'NamespaceDeletionContentFailure',
    );
    const needs = objects
      .map((each) => each.subject)
      .filter((each) => partsOf(each).namespace === partsOf(subject).name);
    // Its pods may rightly take their time to stop.
    if (!deleting || (!failure && needs.length === 0 && Math.min(until, recording.endedAt) - since < longestStop))
      return [];
    const telling = failure ?? conditions.find(({ message }) => message?.includes('webhook')) ?? conditions.at(-1);
    return [
      {
        ...stuck,
        subject,
        reason: 'stuck-namespace',
        message: `is stuck in deletion${telling ? `: ${telling.message}` : ''}`,
        since,
        until,
        backOff: 60_000,
        evidence: conditions.map((each) => ({ source: 'status', at: since, text: conditionText(each) })),
        needs,
        clues: conditions.map(({ message = '' }) => ({ text: message })),
      },
    ];
  });
}
