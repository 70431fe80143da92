import { ApiError, type Api } from './api.ts';
import { containerStatuses, kubeletUid, podsPath, type ContainerStatus, type Pod } from './pods.ts';

export interface LogRequest {
  /** May be left out for a pod that has only one. */
  container?: string;
  previous?: boolean;
  timestamps?: boolean;
  /** RFC 3339, in whole seconds. */
  sinceTime?: string;
  tailLines?: number;
  limitBytes?: number;
  within?: number;
  signal: AbortSignal;
}

export interface ContainerLog {
  container: string;
  text: string;
}

/** The node no longer has the log: the kubelet keeps one dead container, and removes it when it likes. */
export class LogGone extends Error {}

const logPath = ({ metadata }: Pod): string => `${podsPath(metadata.namespace)}/${metadata.name}/log`;

/** Holds all of the answer, so bound it with `tailLines` or `limitBytes`. */
export async function readLog(api: Api, pod: Pod, { signal, within, ...query }: LogRequest): Promise<string> {
  return unlessGone(await api.text('GET', logPath(pod), { signal, within, query }));
}

/**
 * The whole lines in the last `keep` bytes of a log of any size. The server's own `limitBytes` keeps the start.
 * `passing` sees every byte once.
 */
export function readLogEnd(
  api: Api,
  pod: Pod,
  { signal, within, keep, ...query }: LogRequest & { keep: number },
  passing?: (piece: Buffer) => void,
): Promise<{ text: string; isCut: boolean }> {
  const reading = api.stream(logPath(pod), { signal, within, query }, async (body) => {
    let pieces: Buffer[] = [];
    let size = 0;
    // One byte more shows whether the first line is whole.
    const end = () => Buffer.concat(pieces).subarray(-(keep + 1));
    for await (const piece of body) {
      passing?.(piece);
      pieces.push(piece);
      size += piece.length;
      if (size > 2 * keep) [pieces, size] = [[end()], keep + 1];
    }
    return end();
  });
  return reading.then((bytes) => {
    if (bytes.length <= keep) return { text: unlessGone(bytes.toString()), isCut: false };
    // Half a line could be half a credential, which nothing would recognise.
    const lineEnd = bytes.indexOf('\n');
    return { text: lineEnd < 0 ? '' : bytes.subarray(lineEnd + 1).toString(), isCut: true };
  });
}

// The kubelet has sent its status line before it finds that the log is gone.
function unlessGone(text: string): string {
  if (/^unable to retrieve container logs for \S+$/.test(text)) throw new LogGone(text);
  return text;
}

export const hasStarted = ({ state, lastState }: ContainerStatus): boolean =>
  !state?.waiting || Boolean(lastState?.terminated);

/** The `previous` of each run that has a log, in order. While a container waits, its "current" log is the last run's. */
export const runsServed = ({ state, lastState }: ContainerStatus): boolean[] =>
  lastState?.terminated && !state?.waiting ? [true, false] : [false];

/** For a previous run that it has removed, the kubelet may also answer 400. Any other failure leaves a log unread. */
export const isGone = (error: unknown): boolean =>
  error instanceof LogGone || (error instanceof ApiError && error.code === 400);

/** The last lines of each container that has run, after those of its previous run if it was restarted. */
export async function readLogs(api: Api, pod: Pod, request: { tailLines: number; signal: AbortSignal }) {
  const logs = containerStatuses(pod)
    .filter(hasStarted)
    .map(async (status): Promise<ContainerLog> => {
      const runs = runsServed(status).map((previous) =>
        readLog(api, pod, { ...request, container: status.name, previous }).catch((error: unknown) => {
          if (previous && isGone(error)) return '';
          throw error;
        }),
      );
      return { container: status.name, text: (await Promise.all(runs)).join('') };
    });
  return Promise.all(logs);
}

export interface LogFile {
  /** The container's restart count when it wrote the file. */
  run: number;
  /** The kubelet has put it aside, and no longer serves it as the pod's log. */
  isRotated: boolean;
}

/** From the kubelet's index of /var/log: nothing in a pod's status or log says that the log was rotated. */
export async function listLogFiles(api: Api, pod: Pod, container: string, signal: AbortSignal): Promise<LogFile[]> {
  const { namespace, name } = pod.metadata;
  const folder = `pods/${namespace}_${name}_${kubeletUid(pod)}/${container}/`;
  const index = await api.text('GET', `/api/v1/nodes/${pod.spec?.nodeName}/proxy/logs/${folder}`, { signal });
  const files = [...index.matchAll(/href="(\d+)\.log([^"]*)"/g)];
  if (files.length === 0) throw new Error(`/var/log/${folder} holds no log`);
  return files.map(([, run, suffix]) => ({ run: Number(run), isRotated: suffix !== '' }));
}
