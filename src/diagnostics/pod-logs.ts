import pLimit from 'p-limit';
import { messageOf } from '../base/errors.ts';
import { mebibyte } from '../base/user-file.ts';
import type { Api } from '../kube/api.ts';
import { LogGone, readLogEnd } from '../kube/logs.ts';
import { whyUnwell } from '../kube/pod-health.ts';
import { containerStatuses, type Pod } from '../kube/pods.ts';
import { sizeLimits, type Bundle } from './bundle.ts';

interface PodLog {
  pod: Pod;
  container: string;
  previous: boolean;
}

const tailLines = 20_000;
const keep = sizeLimits.file;

export async function collectPodLogs(api: Api, pods: Pod[], bundle: Bundle, signal: AbortSignal) {
  const logs = logsOf(pods);
  const failures: string[] = [];
  await pLimit(6).map(logs, async (log) => {
    const { pod, container, previous } = log;
    const { namespace = '', name } = pod.metadata;
    const path = ['pods', namespace, name, `${container}${previous ? '.previous' : ''}.log`];
    try {
      signal.throwIfAborted();
      const request = { container, previous, timestamps: true, tailLines, keep, signal };
      const { text, isCut } = await readLogEnd(api, pod, request);
      bundle.add(path, text);
      if (isCut) bundle.notes.push(`${path.join('/')}: only its last ${keep / mebibyte} MiB`);
    } catch (error) {
      if (error instanceof LogGone) {
        bundle.notes.push(`${path.join('/')}: the node no longer has it`);
        return;
      }
      failures.push(messageOf(error));
      bundle.notes.push(`${path.join('/')}: ${messageOf(error)}`);
    }
  });
  if (failures[0]) throw new Error(`${failures.length} of ${logs.length} are missing; the first: ${failures[0]}`);
}

/** Those of pods in trouble come first and the cluster's own last, in case time or space runs out. */
function logsOf(pods: Pod[]): PodLog[] {
  const rank = (pod: Pod) => (isInTrouble(pod) ? 0 : pod.metadata.namespace === 'kube-system' ? 2 : 1);
  return pods
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((pod) =>
      containersOf(pod).flatMap(({ name: container, state, lastState }) => {
        const log = { pod, container };
        const ranBefore = Boolean(lastState?.terminated);
        return [
          ...(ranBefore || !state?.waiting ? [{ ...log, previous: false }] : []),
          ...(ranBefore ? [{ ...log, previous: true }] : []),
        ];
      }),
    );
}

const containersOf = (pod: Pod) => [...containerStatuses(pod), ...(pod.status?.ephemeralContainerStatuses ?? [])];

const isInTrouble = (pod: Pod): boolean =>
  whyUnwell(pod) !== undefined || containersOf(pod).some(({ restartCount }) => restartCount > 0);
