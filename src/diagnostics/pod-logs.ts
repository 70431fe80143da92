import pLimit from 'p-limit';
import { messageOf } from '../base/errors.ts';
import { counted } from '../base/text.ts';
import { mebibyte } from '../base/user-file.ts';
import type { Api } from '../kube/api.ts';
import { listLogFiles, LogGone, readLogEnd } from '../kube/logs.ts';
import { whyUnwell } from '../kube/pod-health.ts';
import { containerStatuses, type Pod } from '../kube/pods.ts';
import { sizeLimits, type Bundle } from './bundle.ts';

interface PodLog {
  pod: Pod;
  container: string;
  previous: boolean;
  /** The container's restart count when it wrote this log. */
  run: number;
}

const mostLines = 20_000;
// containerd stores a longer line in parts, and the kubelet's `tailLines` counts each part.
const longestPart = 16_384;
const keep = sizeLimits.file;

export async function collectPodLogs(api: Api, pods: Pod[], bundle: Bundle, signal: AbortSignal) {
  const logs = logsOf(pods);
  const failures: string[] = [];
  const unchecked: string[] = [];
  await pLimit(6).map(logs, async (log) => {
    const { pod, container, previous } = log;
    const { namespace = '', name } = pod.metadata;
    const path = ['pods', namespace, name, `${container}${previous ? '.previous' : ''}.log`];
    try {
      signal.throwIfAborted();
      const { text, cut } = await readEnd(api, log, signal);
      bundle.add(path, text);
      if (cut) bundle.notes.push(`${path.join('/')}: ${cut}`);
      // Asked after the reading, so that a rotation in between is not missed.
      const files = await listLogFiles(api, pod, container, signal).catch((error: unknown) => {
        unchecked.push(messageOf(error));
        return [];
      });
      if (files.some(({ run, isRotated }) => isRotated && run === log.run))
        bundle.notes.push(`${path.join('/')}: only what was written since the kubelet last rotated it`);
    } catch (error) {
      if (error instanceof LogGone) {
        bundle.notes.push(`${path.join('/')}: the node no longer has it`);
        return;
      }
      failures.push(messageOf(error));
      bundle.notes.push(`${path.join('/')}: ${messageOf(error)}`);
    }
  });
  if (unchecked[0])
    bundle.notes.push(
      `pods/: ${counted(unchecked.length, 'log')} may have been rotated; the node did not say: ${unchecked[0]}`,
    );
  if (failures[0]) throw new Error(`${failures.length} of ${logs.length} are missing; the first: ${failures[0]}`);
}

/** With `cut`, which says how much of it this is, unless it is all that the kubelet serves. */
async function readEnd(api: Api, { pod, container, previous }: PodLog, signal: AbortSignal) {
  // One line more shows whether there are more.
  const request = { container, previous, timestamps: true, tailLines: mostLines + 1, keep, signal };
  const { text, isCut } = await readLogEnd(api, pod, request);
  if (isCut) return { text, cut: `only its last ${keep / mebibyte} MiB` };
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const parts = lines.reduce((sum, line) => sum + Math.ceil(Buffer.byteLength(line) / longestPart), 0);
  if (parts <= mostLines) return { text };
  // The first may be only the end of a line, and so of a credential.
  return { text: lines.slice(1).join(''), cut: `only its last ${counted(lines.length - 1, 'line')}` };
}

/** Those of pods in trouble come first and the cluster's own last, in case time or space runs out. */
function logsOf(pods: Pod[]): PodLog[] {
  const rank = (pod: Pod) => (isInTrouble(pod) ? 0 : pod.metadata.namespace === 'kube-system' ? 2 : 1);
  return pods
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((pod) =>
      containersOf(pod).flatMap(({ name: container, state, lastState, restartCount }) => {
        const log = { pod, container };
        const ranBefore = Boolean(lastState?.terminated);
        return [
          ...(ranBefore || !state?.waiting ? [{ ...log, previous: false, run: restartCount }] : []),
          // While a container waits, its last run is both the current and the previous one.
          ...(ranBefore ? [{ ...log, previous: true, run: restartCount - (state?.waiting ? 0 : 1) }] : []),
        ];
      }),
    );
}

const containersOf = (pod: Pod) => [...containerStatuses(pod), ...(pod.status?.ephemeralContainerStatuses ?? [])];

const isInTrouble = (pod: Pod): boolean =>
  whyUnwell(pod) !== undefined || containersOf(pod).some(({ restartCount }) => restartCount > 0);
