import { runLogs, wholeLogs } from '../history/logs/logs.ts';
import { qualifiedName } from '../kube/objects.ts';
import { containerStatuses, type Pod } from '../kube/pods.ts';
import { entriesOf } from '../recording/recording.ts';
import { controlPlanePods, type LogPiece } from '../recording/sources/logs/runs.ts';
import { Refusal, type Answer } from './answer.ts';
import { hasOnlyDigests } from './digest-kinds.ts';
import type { Snapshot } from './snapshot.ts';

/** A pod's subresource `log`, up to the moment. */
export function logOf(snapshot: Snapshot, pod: Pod, query: URLSearchParams): Answer {
  const { at } = snapshot;
  const container = containerOf(pod, query.get('container'));
  if (!pod.spec?.nodeName) return { type: 'text/plain', body: '' };
  const { run, isRunning } = runOf(pod, container, isOn(query, 'previous'));
  const { lines, times, warnings } = recordedLog(snapshot, pod, container, run);

  const seconds = numberIn(query, 'sinceSeconds');
  const since = seconds === undefined ? Date.parse(query.get('sinceTime') ?? '') || 0 : at - seconds * 1000;
  const timed = lines.map((line, index) => ({ line, time: times[index] ?? 0 })).filter(({ time }) => time <= at);
  const text = timed
    .slice(Math.max(0, timed.length - (numberIn(query, 'tailLines') ?? Infinity)))
    .filter(({ time }) => time >= since)
    .map(({ line, time }) => `${isOn(query, 'timestamps') ? `${stamp(time)} ` : ''}${line}\n`);
  const whole = Buffer.from(text.join(''));
  const body = whole.subarray(0, numberIn(query, 'limitBytes'));
  const staysOpen = isOn(query, 'follow') && isRunning && body.length === whole.length;
  return { type: 'text/plain', body, warnings, staysOpen };
}

export const isOn = (query: URLSearchParams, name: string): boolean => !/^(?:false|0)$/i.test(query.get(name) ?? '0');

function numberIn(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text !== null && !/^\d+$/.test(text)) throw new Refusal('BadRequest', `${name} must be a whole number`);
  return text === null ? undefined : Number(text);
}

/** The kubelet gives nanoseconds, and the recording has milliseconds. */
const stamp = (time: number): string => new Date(time).toISOString().replace('Z', '000000Z');

function containerOf({ metadata, spec }: Pod, asked: string | null): string {
  const own = spec?.containers.map(({ name }) => name) ?? [];
  const others = [...(spec?.initContainers ?? []), ...(spec?.ephemeralContainers ?? [])].map(({ name }) => name);
  const name = asked || (own.length === 1 ? own[0] : undefined);
  if (name && [...own, ...others].includes(name)) return name;
  throw new Refusal(
    'BadRequest',
    name
      ? `container ${name} is not valid for pod ${metadata.name}`
      : `a container name must be specified for pod ${metadata.name}, choose one of: [${[...others, ...own].join(' ')}]`,
  );
}

const waitingFor = new Map([
  ['ErrImagePull', "image can't be pulled"],
  ['ImagePullBackOff', 'trying and failing to pull image'],
]);

/** Chooses as the kubelet does, and refuses in its words. */
function runOf(pod: Pod, container: string, previous: boolean): { run: number; isRunning: boolean } {
  const statuses = [...containerStatuses(pod), ...(pod.status?.ephemeralContainerStatuses ?? [])];
  const status = statuses.find(({ name }) => name === container);
  const which = `container "${container}" in pod "${pod.metadata.name}"`;
  if (!status) throw new Refusal('BadRequest', `${which} is not available`);
  const { state = {}, lastState = {}, restartCount } = status;
  if (previous && !lastState.terminated) throw new Refusal('BadRequest', `previous terminated ${which} not found`);
  // While it waits to be restarted, the count is still that of the run that has ended.
  if (state.running ?? state.terminated)
    return { run: restartCount - Number(previous), isRunning: !previous && Boolean(state.running) };
  if (lastState.terminated) return { run: restartCount, isRunning: false };
  const reason = state.waiting?.reason ?? 'no logs yet';
  throw new Refusal('BadRequest', `${which} is waiting to start: ${waitingFor.get(reason) ?? reason}`);
}

function recordedLog({ recording }: Snapshot, pod: Pod, container: string, run: number) {
  const isIt = (log: Pick<LogPiece, 'uid' | 'container' | 'run'>) =>
    log.uid === pod.metadata.uid && log.container === container && log.run === run;
  const missing = (reason: string) => new Refusal('NotFound', `this log was not recorded: ${reason}`);
  if (hasOnlyDigests(recording)) {
    const { tail } = runLogs(recording).find(isIt) ?? {};
    if (!tail) throw missing('look under pods/ in the diagnostics');
    const warnings = ['only a few lines of this log were recorded. Look under pods/ in the diagnostics'];
    return { lines: tail.map(({ text }) => text), times: tail.map(({ at }) => at), warnings };
  }
  const log = wholeLogs(recording).find(isIt);
  const entries = entriesOf(recording, { name: 'logs' });
  const access = entries.findLast(({ type }) => type === 'readable' || type === 'unreadable');
  const unread = log?.unread ?? (access?.type === 'unreadable' ? access.reason : undefined);
  if (log?.lines.length) return { ...log, warnings: unread ? [`this log may be incomplete: ${unread}`] : [] };
  if (controlPlanePods(pod.spec?.nodeName ?? '').includes(qualifiedName(pod)))
    throw missing(
      "the control plane's logs are recorded only after a crash. Look under pods/kube-system/ in the diagnostics",
    );
  if (unread) throw missing(unread);
  return { lines: [], times: [], warnings: [] };
}
