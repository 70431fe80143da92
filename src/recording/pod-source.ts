import type { V1Pod } from '@kubernetes/client-node';
import { qualifiedName, type Raw } from '../cluster/objects.ts';
import { watchedSource } from './watched-source.ts';

export interface ContainerState {
  name: string;
  restarts: number;
  /** Ready, or ended with 0. */
  healthy: boolean;
  /** When the present run started. Absent unless it is running. */
  runningSince?: string;
  /** The reason, such as CrashLoopBackOff. */
  waiting?: string;
  /** Present while the image cannot be had. */
  pull?: { image: string; error: string };
  /** The latest run that has ended. Its termination message is left out: a program may write anything there. */
  exit?: { code: number; reason?: string; ranFor: number };
}

export interface PodState {
  /** `namespace/name` */
  name: string;
  /** `namespace/kind/name` of what the pod belongs to, or of the pod itself. */
  workload: string;
  deleting?: boolean;
  containers: ContainerState[];
}

type Pod = Raw<V1Pod>;
type ContainerStatus = NonNullable<NonNullable<Pod['status']>['containerStatuses']>[number];

const pullFailure = /^(ErrImage|ImagePullBackOff|InvalidImageName|ImageInspectError|RegistryUnavailable)/;

export const pods = watchedSource({ name: 'pods', locate: () => Promise.resolve('/api/v1/pods'), digest: podState });

export function podState(pod: Pod): PodState {
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  return {
    name: qualifiedName(pod),
    workload: `${pod.metadata.namespace ?? ''}/${ownerOf(pod)}`,
    deleting: pod.metadata.deletionTimestamp ? true : undefined,
    containers: [...initContainerStatuses, ...containerStatuses].map(containerState),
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

function containerState({ name, image, ready, restartCount, state, lastState }: ContainerStatus): ContainerState {
  const { reason: waiting, message = '' } = state?.waiting ?? {};
  const ended = state?.terminated ?? lastState?.terminated;
  return {
    name,
    restarts: restartCount,
    healthy: ready || state?.terminated?.exitCode === 0,
    runningSince: state?.running?.startedAt,
    waiting,
    // A registry's redirect is signed in its query.
    pull: pullFailure.test(waiting ?? '')
      ? { image, error: message.replaceAll(/\?[^\s"]+/g, '').slice(0, 1000) }
      : undefined,
    exit: ended && {
      code: ended.exitCode,
      reason: ended.reason,
      // A container that could not start has the epoch as its start.
      ranFor:
        ended.reason === 'StartError' ? 0 : Date.parse(ended.finishedAt ?? '') - Date.parse(ended.startedAt ?? '') || 0,
    },
  };
}
