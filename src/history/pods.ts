import { subjectOf } from '../base/subject.ts';
import type { Pod } from '../kube/pods.ts';
import { indexed, perRecording, type Recording } from '../recording/recording.ts';
import { registryNamespace } from '../registry/layout.ts';
import { holdersOf, objectWith, ownerOf, ownerReferenceOf, releaseOf } from './lineage.ts';
import { namesakes, objectsOf, type Ref, type Tracked } from './objects.ts';
import { during, overlap } from './spans.ts';

export interface SeenPod extends Tracked<Pod> {
  /** The Deployment, Job or the like that has made it. */
  controller?: Tracked;
  /** What its problems are told of: its controller, the CronJob of that, another owner, or the pod itself. */
  workload: Ref;
}

const controllerKinds = [
  ...['deployments.apps', 'daemonsets.apps', 'statefulsets.apps', 'replicasets.apps'],
  ...['replicationcontrollers', 'jobs.batch'],
];

/** A Deployment's ReplicaSets are a part of it. */
const wholeOf = (recording: Recording, object: Tracked): Tracked =>
  [ownerOf(recording, object)].find(
    (owner) => owner?.resource === 'deployments.apps' && object.kind === 'ReplicaSet',
  ) ?? object;

/** All that makes pods, and that is built in. */
export const seenControllers = perRecording((recording) =>
  controllerKinds.flatMap((kind) => objectsOf(recording, kind)).filter((each) => wholeOf(recording, each) === each),
);

/** Each run of a CronJob is a Job of another name, and what recurs is one problem. */
export function workloadOf(recording: Recording, object: Tracked): Ref {
  const whole = wholeOf(recording, object);
  const owner = ownerReferenceOf(whole.last.state);
  return owner?.kind === 'CronJob'
    ? { uid: owner.uid, subject: subjectOf(whole.namespace, 'CronJob', owner.name) }
    : whole.ref;
}

/** By uid. */
export const seenPods = perRecording((recording) => {
  const seen = objectsOf<Pod>(recording, 'pods').map((pod): SeenPod => {
    const reference = pod.first.state.metadata.ownerReferences?.find(
      ({ controller, kind }) => controller && kind !== 'Node',
    );
    if (!reference) return { ...pod, workload: pod.ref };
    const owner = objectWith(recording, reference.uid);
    const unseen = { uid: reference.uid, subject: subjectOf(pod.namespace, reference.kind, reference.name) };
    const controller = owner && controllerKinds.includes(owner.resource) ? wholeOf(recording, owner) : undefined;
    return { ...pod, controller, workload: owner ? workloadOf(recording, owner) : unseen };
  });
  return new Map(seen.map((pod) => [pod.uid, pod]));
});

const byWorkload = indexed(
  (recording) => seenPods(recording).values(),
  ({ workload }) => [workload.uid],
);

export const podsOfWorkload = (recording: Recording, { uid }: Ref): SeenPod[] => byWorkload(recording, uid);

export const podsIn = indexed(
  (recording) => seenPods(recording).values(),
  ({ namespace }) => [namespace],
);

/** Each workload once. */
export const distinct = (refs: Ref[]): Ref[] => [...new Map(refs.map((ref) => [ref.uid, ref])).values()];

/** Part of what kind and kindguard install, and not of the job. */
export function isClusterOwn(recording: Recording, pod: SeenPod): boolean {
  if (pod.namespace !== 'kube-system' && pod.namespace !== 'local-path-storage')
    return pod.namespace === registryNamespace;
  const [system] = namesakes(recording, 'namespaces', undefined, 'kube-system');
  const top = pod.controller ?? pod;
  return !releaseOf(recording, top) && (pod.workload === pod.ref || top.since - (system?.since ?? 0) < 30_000);
}

/** The scheduler's annotation on a claim, for which the provisioner waits. */
export const selectedNode = 'volume.kubernetes.io/selected-node';

export const claimsOf = ({ metadata, spec }: Pod): string[] =>
  spec?.volumes?.flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
    ephemeral ? `${metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  ) ?? [];

const byHolder = indexed(
  (recording) =>
    seenPods(recording)
      .values()
      .flatMap((pod) =>
        [...[pod, ...holdersOf(recording, pod)].map(({ uid }) => uid), ...claimsOf(pod.last.state)].map((key) => ({
          pod,
          key,
        })),
      ),
  ({ pod, key }) => [pod.namespace, key],
);

/** The pods that have to go before the object can. */
export function podsHolding(recording: Recording, object: Tracked): SeenPod[] {
  const { uid, resource, namespace, name, sightings } = object;
  if (resource === 'namespaces') return during(podsIn(recording, name), object);
  const waits =
    resource === 'pods' || sightings.some(({ state }) => state.metadata.finalizers?.includes('foregroundDeletion'));
  const key = resource === 'persistentvolumeclaims' ? name : waits && uid;
  return key ? byHolder(recording, namespace, key).flatMap(({ pod }) => (overlap(pod, object) ? pod : [])) : [];
}

/** Until then the object's deletion rightly waits for pods to stop. */
export const graceEndOf = (recording: Recording, object: Tracked): number =>
  podsHolding(recording, object).reduce(
    (end, { last, until }) =>
      Math.max(end, Math.min(until, Date.parse(last.state.metadata.deletionTimestamp ?? '') || 0)),
    0,
  );

/** With the init containers first. One of those that is always restarted is a sidecar. */
export const containerSpecsOf = ({ spec }: Pod) => [
  ...(spec?.initContainers ?? []).map((each) => ({
    ...each,
    isInit: !each.restartPolicy,
    isSidecar: !!each.restartPolicy,
  })),
  ...(spec?.containers ?? []).map((each) => ({ ...each, isInit: false, isSidecar: false })),
];
