import { ApiError, type Api } from './api.ts';
import { containerStatuses, podsPath, type Pod } from './pods.ts';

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

export async function readLog(api: Api, { metadata }: Pod, { signal, within, ...query }: LogRequest): Promise<string> {
  const text = await api.text('GET', `${podsPath(metadata.namespace)}/${metadata.name}/log`, { signal, within, query });
  // The kubelet has sent its status line before it finds that the log is gone.
  if (/^unable to retrieve container logs for \S+$/.test(text)) throw new LogGone(text);
  return text;
}

/** The log of each container that has run, after that of its previous run if it was restarted. */
export async function readLogs(api: Api, pod: Pod, request: Pick<LogRequest, 'container' | 'tailLines' | 'signal'>) {
  const started = containerStatuses(pod).filter(
    ({ name, state, lastState }) => (request.container ?? name) === name && (!state?.waiting || lastState?.terminated),
  );
  return Promise.all(
    started.map(async ({ name: container, state, lastState }): Promise<ContainerLog> => {
      const read = (previous: boolean) => readLog(api, pod, { ...request, container, previous });
      // While a container waits, its "current" log is the previous one.
      const earlier = lastState?.terminated && !state?.waiting ? read(true).catch(emptyIfGone) : '';
      return { container, text: (await Promise.all([earlier, read(false)])).join('') };
    }),
  );
}

/** For a container that it has removed, the kubelet may also answer 400. Any other failure leaves a log unread. */
function emptyIfGone(error: unknown): string {
  if (error instanceof LogGone || (error instanceof ApiError && error.code === 400)) return '';
  throw error;
}
