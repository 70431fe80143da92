import { qualifiedName } from '../../kube/objects.ts';
import { containerState, type ContainerState } from '../../kube/pod-health.ts';
import { containerStatuses, podsPath, type Pod } from '../../kube/pods.ts';
import { watchedSource } from '../../recording/watched-source.ts';

export interface PodState {
  /** `namespace/name` */
  name: string;
  /** `namespace/kind/name` of what the pod belongs to, or of the pod itself. */
  workload: string;
  node?: string;
  deleting?: boolean;
  containers: ContainerState[];
}

export const pods = watchedSource({ name: 'pods', locate: () => Promise.resolve(podsPath()), digest: podState });

export function podState(pod: Pod): PodState {
  return {
    name: qualifiedName(pod),
    workload: `${pod.metadata.namespace ?? ''}/${ownerOf(pod)}`,
    node: pod.spec?.nodeName,
    deleting: pod.metadata.deletionTimestamp ? true : undefined,
    containers: containerStatuses(pod).map(containerState),
  };
}

function ownerOf({ metadata }: Pod): string {
  const owner = metadata.ownerReferences?.find(({ controller, kind }) => controller && kind !== 'Node');
  if (!owner) return `pod/${metadata.name}`;
  const suffix = `-${metadata.labels?.['pod-template-hash'] ?? ''}`;
  if (owner.kind === 'ReplicaSet' && owner.name.endsWith(suffix))
    return `deployment/${owner.name.slice(0, -suffix.length)}`;
  return `${owner.kind.toLowerCase()}/${owner.name}`;
}
