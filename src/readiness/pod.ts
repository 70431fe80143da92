import { times } from '../base/text.ts';
import { containerState, whyUnwell } from '../kube/pod-health.ts';
import { containerStatuses, isPodReady, type ContainerStatus, type Pod } from '../kube/pods.ts';
import { failed, notYet, ready, type Readiness } from './verdict.ts';

// It catches a container that crashes in its first 3 s. A start's time is rounded down to the second, and the kubelet
// takes up to two more to report an exit.
export const provingTime = 6000;

// Running out of memory can take any time, and a long run was no crash loop.
const longestCrashLoop = 30_000;

export function podReadiness(pod: Pod, now?: number): Readiness {
  const { phase, reason, message } = pod.status ?? {};
  const containers = containerStatuses(pod);
  const saying = (headline: string, ...details: (string | undefined)[]) =>
    [headline, ...details].filter(Boolean).join(': ');
  const exit = containers.map(lastExit).find(Boolean);
  if (phase === 'Succeeded') return ready;
  if (phase === 'Failed') return failed(reason ? saying('has failed', reason, message) : saying('has failed', exit));
  if (!isPodReady(pod)) return notYet(saying('is not ready', exit ?? whyUnwell(pod)));

  const unproven = now === undefined ? undefined : containers.find((each) => !hasProvenItself(each, now));
  if (!unproven) return ready;
  const { name, restartCount } = unproven;
  return notYet(
    restartCount > 0
      ? `may be between two crashes: container ${name} has restarted ${times(restartCount)}`
      : 'has only just started',
  );
}

function lastExit({ name, ready, state, lastState }: ContainerStatus): string | undefined {
  const { exitCode, reason = 'Error' } = state?.terminated ?? lastState?.terminated ?? {};
  return exitCode && !ready ? `container ${name} exited with ${exitCode} (${reason})` : undefined;
}

/** A container is Ready between any two crashes, with a probe or without. So this run must outlast the one before. */
function hasProvenItself(status: ContainerStatus, now: number): boolean {
  const { runningSince, exit } = containerState(status);
  return !runningSince || now - Date.parse(runningSince) > Math.min(exit?.ranFor ?? 0, longestCrashLoop) + provingTime;
}
