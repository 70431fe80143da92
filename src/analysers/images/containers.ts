import { subjectOf } from '../../base/subject.ts';
import { containerStatuses, type Pod } from '../../kube/pods.ts';

/** One run of a container. A restart is another. */
export interface StartedContainer {
  /** `namespace/pod/name` */
  pod: string;
  container: string;
  /** As the pod's spec names it. */
  image: string;
  imageID: string;
  containerID: string;
  /** It started at this time, or later in the same second: Kubernetes gives whole seconds. */
  startedAt: number;
}

export const endOfSecond = (time: number): number => time - (time % 1000) + 999;

/** Those that run or have just ended. */
export function containersOfPod(pod: Pod): StartedContainer[] {
  const { containers = [], initContainers = [], ephemeralContainers = [] } = pod.spec ?? {};
  const specs = [...containers, ...initContainers, ...ephemeralContainers];
  const statuses = [...containerStatuses(pod), ...(pod.status?.ephemeralContainerStatuses ?? [])];
  return statuses.flatMap(({ name, imageID, containerID, state }) => {
    const image = specs.find((spec) => spec.name === name)?.image;
    const startedAt = Date.parse((state?.running ?? state?.terminated)?.startedAt ?? '');
    if (!image || !imageID || !containerID || !startedAt) return [];
    const subject = subjectOf(pod.metadata.namespace, 'Pod', pod.metadata.name);
    return { pod: subject, container: name, image, imageID, containerID, startedAt };
  });
}

/**
 * Each run that one pod's states show, as it was first seen: the spec's image can change under a running container.
 * `createdAt` is when a watch saw the pod appear, which is more exact than a start in the same second.
 */
export function distinctRuns(states: StartedContainer[][], createdAt = 0): StartedContainer[] {
  const runs = new Map<string, StartedContainer>();
  for (const run of states.flat()) {
    const startedAt = createdAt <= endOfSecond(run.startedAt) ? Math.max(run.startedAt, createdAt) : run.startedAt;
    if (!runs.has(run.containerID)) runs.set(run.containerID, { ...run, startedAt });
  }
  return [...runs.values()];
}
