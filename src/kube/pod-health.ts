import { containerStatuses, isPodReady, type ContainerStatus, type Pod } from './pods.ts';

export interface ContainerState {
  name: string;
  restarts: number;
  /** Ready, or ended with 0. */
  healthy: boolean;
  /** When the present run started. Absent unless it is running. */
  runningSince?: string;
  /** The reason, such as CrashLoopBackOff. */
  waiting?: string;
  waitingMessage?: string;
  /** Present while the image cannot be had. */
  pull?: { image: string; error: string };
  /** The latest run that has ended. */
  exit?: { code: number; reason?: string; ranFor: number; at?: number; message?: string };
}

export interface ContainerFault {
  kind: 'pull' | 'memory' | 'crash';
  evidence: string;
}

const pullFailure = /^(ErrImage|ImagePullBackOff|InvalidImageName|ImageInspectError|RegistryUnavailable)/;

/** Why the pod neither serves nor has finished, in the words of its status. Empty where that gives no reason. */
export function whyUnwell(pod: Pod): string | undefined {
  if (isPodReady(pod) || pod.status?.phase === 'Succeeded') return undefined;
  const cause =
    containerStatuses(pod)
      .map(({ state }) => state?.waiting)
      .find(Boolean) ?? pod.status?.conditions?.find(({ status, reason }) => status === 'False' && reason);
  return [cause?.reason, cause?.message].filter(Boolean).join(': ');
}

export function containerState({
  name,
  image,
  ready,
  restartCount,
  state,
  lastState,
}: ContainerStatus): ContainerState {
  const { reason: waiting, message = '' } = state?.waiting ?? {};
  const ended = state?.terminated ?? lastState?.terminated;
  return {
    name,
    restarts: restartCount,
    healthy: ready || state?.terminated?.exitCode === 0,
    runningSince: state?.running?.startedAt,
    waiting,
    waitingMessage: message || undefined,
    // A registry's redirect is signed in its query.
    pull: pullFailure.test(waiting ?? '')
      ? {
          image,
          error: message.replaceAll(/\?[^\s"]+/g, ''),
        }
      : undefined,
    exit: ended && {
      code: ended.exitCode,
      reason: ended.reason,
      message: ended.message,
      at: Date.parse(ended.finishedAt ?? '') || undefined,
      // A container that could not start has the epoch as its start.
      ranFor:
        ended.reason === 'StartError' ? 0 : Date.parse(ended.finishedAt ?? '') - Date.parse(ended.startedAt ?? '') || 0,
    },
  };
}

export const containersOf = (pod: Pod): ContainerState[] => containerStatuses(pod).map(containerState);

/** What is wrong with the container beyond a slow start or a single restart. */
export function containerFault({ pull, exit, restarts, waiting }: ContainerState): ContainerFault | undefined {
  if (pull) return { kind: 'pull', evidence: `${waiting ?? ''} for ${pull.image}: ${pull.error}` };
  if (!exit) return undefined;
  const evidence = `exit code ${exit.code} (${exit.reason ?? 'no reason'}), restart count ${restarts}`;
  if (exit.reason === 'OOMKilled') return { kind: 'memory', evidence };
  const isLooping = waiting === 'CrashLoopBackOff' ? restarts >= 1 : restarts >= 2 && exit.code !== 0;
  return isLooping ? { kind: 'crash', evidence } : undefined;
}
