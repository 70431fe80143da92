import { listed } from '../../base/text.ts';
import { explainsFault } from '../../readiness/conditions.ts';
import { readinessOf } from '../../readiness/readiness.ts';
import type { Readiness } from '../../readiness/verdict.ts';
import { livesOf } from '../../recording/lives.ts';
import type { Recording } from '../../recording/recording.ts';
import { eventEvidence, eventsAbout } from '../events/event-index.ts';
import { conditionText, deletionOf, episodesOf, type Episode } from '../facts.ts';
import { hostsIn } from '../logs/hosts.ts';
import { logEvidence, quoted } from '../logs/log-index.ts';
import { isNamedAfter, partsOf, shortSubject, subjectOf, type Trouble } from '../trouble.ts';
import { controllersOf, errorAbout, seenResources } from './controllers.ts';
import { definitions } from './definition-source.ts';
import type { ResourceState } from './resource-source.ts';

/** It has no status, or one that says why it is not ready. */
type Fault = 'blank' | Exclude<Readiness, { is: 'ready' }>;

/** Judges as much of the object as the journal has kept. */
function faultOf({ group, conditions, phase, isStale }: ResourceState): Fault | undefined {
  const status = { conditions, phase, observedGeneration: isStale ? 0 : 1 };
  const object = { apiVersion: `${group}/`, metadata: { name: '', generation: 1 }, status };
  const readiness = readinessOf(object);
  return readiness.is === 'ready' || readiness.is === 'unknown' ? undefined : readiness;
}

export function resourceTroubles(recording: Recording): Trouble[] {
  const kindOf = ({ resource, group }: Pick<ResourceState, 'resource' | 'group'>) => `${resource}.${group}`;
  const kinds = new Map(livesOf(recording, definitions).map(({ last }) => [kindOf(last.state), last.state]));
  const reported = new Set(
    seenResources(recording).flatMap(({ last }) => (last.state.hasStatus ? kindOf(last.state) : [])),
  );
  return seenResources(recording).flatMap((life) => {
    const kind = kindOf(life.first.state);
    const { declaresConditions = false, hasStatus = false } = kinds.get(kind) ?? {};
    const expectsStatus = declaresConditions || reported.has(kind);
    return episodesOf(
      life,
      (state) => !state.isStatic && (state.hasStatus ? faultOf(state) : (expectsStatus || hasStatus) && 'blank'),
    ).map((episode) => troubleOf(recording, episode, expectsStatus, deletionOf(life)));
  });
}

function troubleOf(
  recording: Recording,
  episode: Episode<ResourceState, Fault>,
  expectsStatus: boolean,
  deletedAt = Infinity,
): Trouble {
  const { state, fault, since, until, isFirst } = episode;
  const { subject } = state;
  const { workloads, elsewhere } = controllersOf(recording, state);
  // A controller's last error about an object is often just that it has gone.
  const logged = errorAbout(recording, subject, workloads, { since, until: Math.min(until, deletedAt) });
  const warning = eventsAbout(recording, state, episode).findLast(({ isWarning }) => isWarning);
  const isBlank = fault === 'blank';
  const conditions = isBlank ? [] : (fault.conditions ?? []);
  const isExplained = conditions.some((each) => each.message && explainsFault(each));
  const repeats = (text: string) => conditions.some(({ message }) => message && text.includes(message));

  const unwatched =
    elsewhere[0] &&
    `. ${shortSubject(elsewhere[0].workload)} watches that kind only in the namespace ${listed([...new Set(elsewhere.flatMap(({ namespace }) => namespace ?? []))])}`;
  const controllerSays =
    logged && !repeats(logged.error.text)
      ? `. Its controller ${shortSubject(logged.workload)} logs ${quoted(logged.error.text)}`
      : undefined;
  const eventSays =
    warning && !isExplained && !repeats(warning.message)
      ? `. An Event says ${quoted(`${warning.reason}: ${warning.message}`)}`
      : undefined;
  const more = controllerSays ?? eventSays ?? unwatched ?? '';
  const why = isBlank ? `has no status${logged ? '' : ': no controller has reconciled it'}` : fault.why;
  const { namespace, kind, name } = partsOf(subject);
  return {
    subject,
    reason: isBlank ? 'not-reconciled' : 'resource-not-ready',
    isLack: isBlank,
    message: why + more,
    brief: why,
    since,
    until,
    // Many kinds never get a status, and then only something else can show that this one should.
    weight: isBlank && !expectsStatus && !more ? 'doubtful' : 'blocking',
    isTransitional: !isExplained,
    isUnexplained: !isExplained && !logged && !warning,
    wasNeverReady: isFirst && until === Infinity && isExplained,
    // Controllers try again with a pause that doubles.
    backOff: 60_000,
    evidence: [
      ...conditions.slice(0, 4).map((each) => ({ source: 'status' as const, at: since, text: conditionText(each) })),
      ...(warning ? [eventEvidence(warning)] : []),
      ...(logged ? [logEvidence(logged.error)] : []),
    ],
    needs: [
      ...workloads,
      ...(logged ? [logged.workload] : []),
      ...(kind === 'helmrelease' ? [subjectOf(namespace, 'release', name)] : []),
    ],
    needsOwned: true,
    mayWithhold: (missing) => isNamedAfter(missing, subject),
    clues: [
      ...[...conditions.slice(0, 2), warning ?? []]
        .flat()
        .map(({ message = '' }) => ({ text: message, hosts: hostsIn(message) })),
      ...(logged ? [{ text: logged.error.text, hosts: logged.error.hosts }] : []),
    ],
  };
}
