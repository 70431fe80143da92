import { messageOf } from '../base/errors.ts';
import { mebibyte } from '../base/user-file.ts';
import type { Api } from '../kube/api.ts';
import { hasStarted, isGone, listLogFiles, readLogEnd, runsServed } from '../kube/logs.ts';
import { containerStatuses, type ContainerStatus, type Pod } from '../kube/pods.ts';

/** Of one run of a container. The kubelet starts a new file at 10 MiB, but looks only every ten seconds. */
export const logLimit = 16 * mebibyte;

export interface PodLog {
  /** The containers' logs as one, each after that of its previous run. Of a long one, the end. */
  text: string;
  /** Those of the wanted texts that it has anywhere, in what was cut too. */
  found: Set<string>;
  isCut: boolean;
  /** Why the server did not give all that was ever written. */
  unread: string[];
}

export interface PodLogRequest {
  /** Default: all. */
  container?: string;
  wanted: string[];
  signal: AbortSignal;
}

/** Undefined if no such container has started. */
export async function readPodLog(api: Api, pod: Pod, request: PodLogRequest): Promise<PodLog | undefined> {
  const containers = containersOf(pod, request.container);
  if (!containers.some(hasStarted)) return undefined;
  const log: PodLog = { text: '', found: new Set(), isCut: false, unread: [] };
  const texts: string[] = [];
  for (const status of containers) {
    if (hasStarted(status)) texts.push(await readContainer(api, pod, status, request, log));
    else log.unread.push(`container ${status.name} has not started`);
  }
  return { ...log, text: texts.join('\n') };
}

async function readContainer(api: Api, pod: Pod, status: ContainerStatus, request: PodLogRequest, log: PodLog) {
  const { name: container, restartCount } = status;
  const texts: string[] = [];
  for (const previous of runsServed(status)) {
    const options = { container, previous, keep: logLimit, within: 60_000, signal: request.signal };
    try {
      const { text, isCut } = await readLogEnd(api, pod, options, searcher(request.wanted, log.found));
      log.isCut ||= isCut;
      // Without the mark, `\A` would match where the cut is.
      texts.push(isCut ? `…\n${text}` : text);
    } catch (error) {
      if (!previous || !isGone(error)) throw error;
    }
  }
  if (texts.length <= restartCount) {
    log.unread.push(
      `container ${container} ran ${restartCount + 1} times, and only its last ${texts.length} can be read`,
    );
  }
  return texts.join('');
}

/** Looks for texts in bytes that come in pieces. */
function searcher(wanted: string[], found: Set<string>): (piece: Buffer) => void {
  const overlap = Math.max(0, ...wanted.map((text) => Buffer.byteLength(text)));
  let before = Buffer.alloc(0);
  return (piece) => {
    const bytes = Buffer.concat([before, piece]);
    for (const text of wanted) if (bytes.includes(text)) found.add(text);
    before = bytes.subarray(Math.max(0, bytes.length - overlap));
  };
}

/**
 * What only the node's files show of why a log is not whole. Ask after reading it: a rotation or a restart in between
 * then counts against it.
 */
export async function unreadOnNode(api: Api, pod: Pod, { container, signal }: PodLogRequest): Promise<string[]> {
  const reasons = containersOf(pod, container)
    .filter(hasStarted)
    .map(async ({ name, restartCount }) => {
      const files = await listLogFiles(api, pod, name, signal).catch((error: unknown) => {
        throw new Error(`its node does not say whether it was rotated: ${messageOf(error)}`);
      });
      if (files.some(({ isRotated }) => isRotated)) return `the kubelet has rotated the log of container ${name}`;
      return files.some(({ run }) => run > restartCount) ? `container ${name} has just restarted` : [];
    });
  return (await Promise.all(reasons)).flat();
}

const containersOf = (pod: Pod, container?: string): ContainerStatus[] =>
  containerStatuses(pod).filter(({ name }) => (container ?? name) === name);
