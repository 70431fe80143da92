import type { V1Pod } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import { messageOf } from '../base/errors.ts';
import type { Api } from '../cluster/api.ts';
import type { Raw } from '../cluster/objects.ts';
import { isPodReady } from '../cluster/rollout.ts';
import { sizeLimits, type Bundle } from './bundle.ts';

interface PodLog {
  namespace: string;
  pod: string;
  container: string;
  previous: boolean;
}

const tailLines = 20_000;

export async function collectPodLogs(api: Api, pods: Raw<V1Pod>[], bundle: Bundle, signal: AbortSignal) {
  const logs = logsOf(pods);
  const failures: string[] = [];
  await pLimit(6).map(logs, async (log) => {
    const { namespace, pod, container, previous } = log;
    const path = ['pods', namespace, pod, `${container}${previous ? '.previous' : ''}.log`];
    try {
      signal.throwIfAborted();
      const query = { container, previous, timestamps: true, tailLines, limitBytes: 4 * sizeLimits.file };
      const text = await api.text('GET', `/api/v1/namespaces/${namespace}/pods/${pod}/log`, { signal, query });
      // The kubelet keeps one dead container, and reports the loss of an older one as a success.
      if (text.startsWith('unable to retrieve container logs')) {
        bundle.notes.push(`${path.join('/')}: the node no longer has it`);
        return;
      }
      // A limit in bytes ends the text in the middle of a line.
      bundle.add(path, Buffer.byteLength(text) < query.limitBytes ? text : text.slice(0, text.lastIndexOf('\n') + 1));
    } catch (error) {
      failures.push(messageOf(error));
      bundle.notes.push(`${path.join('/')}: ${messageOf(error)}`);
    }
  });
  if (failures[0]) throw new Error(`${failures.length} of ${logs.length} are missing; the first: ${failures[0]}`);
}

/** Those of pods in trouble come first and the cluster's own last, in case time or space runs out. */
function logsOf(pods: Raw<V1Pod>[]): PodLog[] {
  const rank = (pod: Raw<V1Pod>) => (isInTrouble(pod) ? 0 : pod.metadata.namespace === 'kube-system' ? 2 : 1);
  return pods
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((pod) =>
      containersOf(pod).flatMap(({ name: container, state, lastState }) => {
        const log = { namespace: pod.metadata.namespace ?? '', pod: pod.metadata.name, container };
        const ranBefore = Boolean(lastState?.terminated);
        return [
          ...(ranBefore || !state?.waiting ? [{ ...log, previous: false }] : []),
          ...(ranBefore ? [{ ...log, previous: true }] : []),
        ];
      }),
    );
}

const containersOf = ({ status }: Raw<V1Pod>) =>
  [status?.initContainerStatuses, status?.containerStatuses, status?.ephemeralContainerStatuses].flatMap(
    (each) => each ?? [],
  );

const isInTrouble = (pod: Raw<V1Pod>): boolean =>
  pod.status?.phase !== 'Succeeded' && (!isPodReady(pod) || containersOf(pod).some((each) => each.restartCount > 0));
