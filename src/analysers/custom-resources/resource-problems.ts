import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import { shortSubject } from '../../base/subject.ts';
import { listed } from '../../base/text.ts';
import { formatDuration } from '../../base/time.ts';
import { controllerLogs, controllersOf, errorsAbout, linesAbout } from '../../history/controllers.ts';
import { eventsAbout } from '../../history/events.ts';
import { ownerReferenceOf } from '../../history/lineage.ts';
import { hostsIn } from '../../history/logs/hosts.ts';
import { quoted } from '../../history/logs/logs.ts';
import { allObjects, episodesOf, objectsOf, type Episode, type Tracked } from '../../history/objects.ts';
import { requestsAbout } from '../../history/requests/requests.ts';
import { isCustomKind } from '../../kube/discovery.ts';
import type { KubeObject, Raw } from '../../kube/objects.ts';
import { explainsFault } from '../../readiness/conditions.ts';
import { expectationOf, statusOf, storedVersionOf } from '../../readiness/expectation.ts';
import { readinessOf } from '../../readiness/readiness.ts';
import { conditionText, type Readiness } from '../../readiness/verdict.ts';
import { indexed, perRecording, type Recording } from '../../recording/recording.ts';
import { evidenceOf, linksTo, problemAbout, statusEvidence, type Problem } from '../problem.ts';

type Fault = Exclude<Readiness, { is: 'ready' }>;
type Unready = Episode<KubeObject, Fault>;

export const customResourcesOf = perRecording((recording) =>
  allObjects(recording).filter(({ resource }) => isCustomKind(resource)),
);

export const definitionsOf = (recording: Recording) =>
  objectsOf<Raw<V1CustomResourceDefinition>>(recording, 'customresourcedefinitions.apiextensions.k8s.io');

const definitionsCalled = indexed(definitionsOf, ({ name }) => [name]);

export function resourceProblems(recording: Recording): Problem[] {
  return [...Map.groupBy(customResourcesOf(recording), ({ resource }) => resource)].flatMap(([resource, objects]) => {
    const definition = definitionsCalled(recording, resource).at(-1)?.last.state;
    const versions = objects.map(({ last }) => last.state);
    const expected = expectationOf(definition, versions);
    const stored = definition && storedVersionOf(definition);
    const declared: unknown = stored?.subresources?.status ?? stored?.schema?.openAPIV3Schema?.properties?.status;
    const faultIn = (version: KubeObject): Fault | undefined => {
      const readiness = readinessOf(version, {
        expected: { ...expected, status: Boolean(expected.status || declared) },
      });
      return readiness.is === 'ready' || readiness.is === 'unknown' ? undefined : readiness;
    };
    return objects
      .flatMap((object) => episodesOf(object, faultIn))
      .flatMap((episode) => problemOf(recording, episode, Boolean(expected.status)) ?? []);
  });
}

const isBlank = (version: KubeObject): boolean => Object.keys(statusOf(version)).length === 0;

const owners = perRecording(
  (recording) => new Set(allObjects(recording).map(({ last }) => ownerReferenceOf(last.state)?.uid)),
);

/** A controller has been at it, whatever its status says. */
const wasReconciled = (recording: Recording, object: Tracked): boolean =>
  owners(recording).has(object.uid) ||
  // A pod may also have created it.
  requestsAbout(recording, object).some((each) => each.by.podUid && /^(update|patch)$/.test(each.verb)) ||
  linesAbout(recording, object, object).length > 0 ||
  eventsAbout(recording, object, object).length > 0;

function problemOf(recording: Recording, episode: Unready, expectsStatus: boolean): Problem | undefined {
  const { object, version, fault, since, until } = episode;
  const { workloads, elsewhere } = controllersOf(recording, object);
  // A controller's last error about an object is often just that it has gone.
  const logged = errorsAbout(recording, object, { since, until: Math.min(until, object.deletedAt ?? Infinity) }).at(-1);
  const warning = eventsAbout(recording, object, episode).findLast(({ isWarning, message }) => isWarning && message);
  const conditions = fault.conditions ?? [];
  const isExplained = conditions.some((each) => each.message && explainsFault(each));
  const repeats = (text: string) => conditions.some(({ message }) => message && text.includes(message));
  const hasNoStatus = isBlank(version);
  // Its controller may write no status for such an object.
  const isOnlySilent = hasNoStatus && until === Infinity && !logged && !warning && wasReconciled(recording, object);

  const namespaces = [...new Set(elsewhere.flatMap(({ namespace }) => namespace ?? []))];
  const watcher = elsewhere[0] && shortSubject(elsewhere[0].workload.subject);
  const { message: said } = statusOf(version);
  const isNews = (text: unknown): text is string =>
    typeof text === 'string' && !isExplained && !fault.why.includes(text);
  const more = [
    isNews(said) && `. Its status says ${quoted(said)}`,
    logged && !repeats(logged.line.text) && controllerLogs(logged),
    warning &&
      !isExplained &&
      !repeats(warning.message) &&
      `. An Event says ${quoted(`${warning.reason}: ${warning.message}`)}`,
    watcher && `. ${watcher} watches that kind only in the namespace ${listed(namespaces)}`,
  ].find(Boolean);
  // Many kinds never get a status, and then only something else can show that this one should.
  if (hasNoStatus && !expectsStatus && !more) return undefined;
  const sequel = isOnlySilent ? ', though a controller has reconciled it' : ': no controller has reconciled it';
  const lack =
    until < Infinity
      ? `had no status for ${formatDuration(until - since)}`
      : `has no status${logged || warning ? '' : sequel}`;
  const why = hasNoStatus ? lack : fault.why;
  // Many a controller reports the start of a new object as a fault, such as Degraded with 0 of 1 replicas.
  const isSure = fault.is === 'failed' || (isExplained && !episode.isFirst);
  const unready = isSure ? 'resource-not-ready' : 'resource-not-ready:on-its-way';
  const isVague = !isExplained && !logged && !warning;
  const reason = isOnlySilent ? 'resource-not-ready:no-status' : hasNoStatus ? 'not-reconciled' : unready;
  return {
    ...problemAbout(object.ref, episode, reason),
    message: why + (more || ''),
    brief: why,
    conditionReason: conditions[0]?.reason,
    evidence: [
      ...conditions.slice(0, 4).map((each) => statusEvidence(conditionText(each), since)),
      ...evidenceOf(warning, logged?.line),
    ],
    links: [
      ...linksTo('controller', [...workloads, logged?.workload]),
      ...linksTo('owns', [object.ref], true),
      ...linksTo('suspects', isVague ? [object.ref, ...workloads] : [], true),
    ],
    clues: [
      ...[...conditions.slice(0, 2), warning ?? []]
        .flat()
        .map(({ message: text = '' }) => ({ text, hosts: hostsIn(text) })),
      ...(logged ? [{ text: logged.line.text, hosts: logged.line.hosts }] : []),
    ],
  };
}
