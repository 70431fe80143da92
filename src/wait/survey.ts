import type {
  V1APIService,
  V1CustomResourceDefinition,
  V1PersistentVolumeClaim,
  V1StorageClass,
} from '@kubernetes/client-node';
import type { Event } from '../kube/events.ts';
import type { KubeObject, Raw } from '../kube/objects.ts';
import type { Pod } from '../kube/pods.ts';
import { expectationOf, type Expectation } from '../readiness/expectation.ts';
import { definitionKind, groupKindOf, readinessOf } from '../readiness/readiness.ts';
import type { Readiness } from '../readiness/verdict.ts';
import { controllerOf, Family, subjectOf } from './family.ts';
import { isService, runsBeside, whyUnbacked } from './idle.ts';
import { reasonsFrom } from './reasons.ts';

export interface Selection {
  /** None means all. */
  namespaces: string[];
  /** Only what this Helm release, given as `namespace/release/name`, has installed. */
  release?: string;
}

export interface Note {
  subject: string;
  /** Reads on from "it". */
  why: string;
}

export interface Awaited extends Note {
  /** It has failed, and nothing will replace it. */
  isFinal?: boolean;
  isDeleting?: boolean;
}

/** How the selected objects stand at one moment. A pod is told with its workload. */
export interface Survey {
  ready: number;
  waiting: Awaited[];
  /** Neither waited for nor taken for ready. */
  skipped: Note[];
  /** Ready, but with no pod. */
  idle: Note[];
  /** The named namespaces that hold no object. */
  empty: { namespace: string; exists: boolean }[];
}

export function surveyOf(
  { objects, warnings }: { objects: KubeObject[]; warnings: KubeObject[] },
  { namespaces, release }: Selection,
  { now, mayQuote }: { now: number; mayQuote: boolean },
): Survey {
  const family = new Family(objects);
  const byKind = Map.groupBy(objects, groupKindOf);
  const byNamespace = Map.groupBy(objects, ({ metadata }) => metadata.namespace);
  const neighboursOf = ({ metadata }: KubeObject) => byNamespace.get(metadata.namespace) ?? [];
  const expectedOf = expectationsIn(byKind);
  const reasonFor = reasonsFrom(warnings as Event[], mayQuote);
  const selected = objects.filter(
    (each) =>
      (namespaces.length === 0 || namespaces.includes(homeOf(each))) &&
      (release === undefined || family.isOfRelease(each, release)) &&
      isJudged(each, family, byKind),
  );

  const survey: Survey = { ready: 0, waiting: [], skipped: [], idle: [], empty: [] };
  const unready: { object: KubeObject; verdict: Readiness }[] = [];
  for (const object of selected) {
    const verdict = readinessOf(object, { now, expected: expectedOf(object) });
    const unbacked = isService(object) ? whyUnbacked(object, neighboursOf(object)) : undefined;
    const why = unbacked?.why ?? verdict.why;
    if (verdict.is !== 'ready') unready.push({ object, verdict });
    else if (why && !unbacked?.isMeant && !runsBeside(object, selected, namespaces))
      unready.push({ object, verdict: { is: 'not-yet', why: `${why}, and nothing else runs here` } });
    else {
      survey.ready += Number(groupKindOf(object) !== 'Namespace');
      if (why && !family.isExpected(object)) survey.idle.push({ subject: subjectOf(object), why });
    }
  }

  const waiting = new Map<KubeObject, Awaited>();
  // A workload's own reason comes first, and that of one of its pods adds to it.
  const isPod = ({ object }: (typeof unready)[number]) => Number(groupKindOf(object) === 'Pod');
  const toldWithPod = new Set<KubeObject>();
  for (const { object, verdict } of unready.sort((a, b) => isPod(a) - isPod(b))) {
    const workload = workloadOf(object, family);
    const subject = subjectOf(workload);
    const why = reasonFor(object, verdict);
    const excuse = family.isExpected(object)
      ? 'is labelled as expected'
      : excuseFor(workload, byKind, neighboursOf(object));
    const isDeleting = Boolean(object.metadata.deletionTimestamp);
    if (verdict.is === 'unknown' || excuse) {
      if (workload === object) survey.skipped.push({ subject, why: excuse ? `${why}, but ${excuse}` : why });
    } else if (workload === object) {
      // An owner may replace what has failed. A CronJob does not repeat a run that was started by hand.
      const isReplaceable = ![undefined, 'CronJob'].includes(family.controllerOf(object)?.kind);
      waiting.set(object, { subject, why, isDeleting, isFinal: verdict.is === 'failed' && !isReplaceable });
    } else if (!toldWithPod.has(workload)) {
      const own = waiting.get(workload);
      const pod = `pod ${object.metadata.name}`;
      toldWithPod.add(workload);
      waiting.set(workload, { ...own, subject, why: own ? `${own.why}; ${pod} ${why}` : `has a ${pod} that ${why}` });
    }
  }
  survey.waiting = [...waiting.values()];

  const inhabited = new Set(selected.map(({ metadata }) => metadata.namespace));
  const existing = new Set(byKind.get('Namespace')?.map(({ metadata }) => metadata.name));
  survey.empty = namespaces.flatMap((namespace) =>
    inhabited.has(namespace) ? [] : { namespace, exists: existing.has(namespace) },
  );
  return survey;
}

type ByKind = Map<string, KubeObject[]>;

/** A namespace is in itself. */
const homeOf = (object: KubeObject): string =>
  object.metadata.namespace ?? (groupKindOf(object) === 'Namespace' ? object.metadata.name : '');

function expectationsIn(byKind: ByKind): (object: KubeObject) => Expectation | undefined {
  const crds = (byKind.get(definitionKind) ?? []) as Raw<V1CustomResourceDefinition>[];
  const definitions = new Map(crds.map((crd) => [`${crd.spec.names.kind}.${crd.spec.group}`, crd]));
  const known = new Map<string, Expectation>();
  return (object) => {
    const kind = groupKindOf(object);
    if (definitions.has(kind) && !known.has(kind))
      known.set(kind, expectationOf(definitions.get(kind), byKind.get(kind) ?? []));
    return known.get(kind);
  };
}

/** What its owner answers for, and what is only read to judge other objects, is left out. */
function isJudged(object: KubeObject, family: Family, byKind: ByKind): boolean {
  const { deletionTimestamp, creationTimestamp = '' } = object.metadata;
  const controller = family.controllerOf(object);
  switch (groupKindOf(object)) {
    case 'StorageClass.storage.k8s.io':
      return false;
    case 'APIService.apiregistration.k8s.io':
      return Boolean((object as Raw<V1APIService>).spec?.service);
    case 'ReplicaSet.apps':
      return controller?.kind !== 'Deployment';
    case 'Pod': {
      const pod = object as Pod;
      // Of a Job's pods, only those that show why it has not completed.
      if (controllerOf(pod)?.kind === 'Job')
        return Boolean(controller && readinessOf(controller).is !== 'ready' && readinessOf(pod).is !== 'ready');
      return !(controller && (deletionTimestamp ?? pod.status?.phase === 'Failed'));
    }
    case 'Job.batch': {
      const isRetry = (other: KubeObject) =>
        family.controllerOf(other) === controller && (other.metadata.creationTimestamp ?? '') > creationTimestamp;
      const isRetried = deletionTimestamp && controller && byKind.get('Job.batch')?.some(isRetry);
      return !isRetried;
    }
    default:
      return true;
  }
}

function workloadOf(object: KubeObject, family: Family): KubeObject {
  const controller = groupKindOf(object) === 'Pod' ? family.controllerOf(object) : undefined;
  const above = controller?.kind === 'ReplicaSet' ? family.controllerOf(controller) : undefined;
  return above?.kind === 'Deployment' ? above : (controller ?? object);
}

/** Why an object that is not ready is not waited for. It reads on from "but". */
function excuseFor(object: KubeObject, byKind: ByKind, neighbours: KubeObject[]): string | undefined {
  const { name, annotations, deletionTimestamp } = object.metadata;
  if (controllerOf(object)?.kind === 'CronJob' && !annotations?.['cronjob.kubernetes.io/instantiate'])
    return 'its CronJob has more runs to come';
  if (groupKindOf(object) !== 'PersistentVolumeClaim' || deletionTimestamp) return undefined;

  const { spec, status } = object as Raw<V1PersistentVolumeClaim>;
  const waitsForPod = (byKind.get('StorageClass.storage.k8s.io') as Raw<V1StorageClass>[] | undefined)?.some(
    ({ metadata, volumeBindingMode }) =>
      metadata.name === spec?.storageClassName && volumeBindingMode === 'WaitForFirstConsumer',
  );
  const isUsed = neighbours.some(
    (each) =>
      groupKindOf(each) === 'Pod' &&
      (each as Pod).spec?.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName === name),
  );
  return waitsForPod && !isUsed && status?.phase !== 'Lost'
    ? 'is bound only when a pod uses it, and none does'
    : undefined;
}
