import { abridged, oneLine, times } from '../../base/text.ts';
import { eventEvidence, type SeenEvent } from '../../history/events.ts';
import { logEvidence, logsOf, quoted, standingError } from '../../history/logs/logs.ts';
import type { LogLine, RunLog } from '../../history/logs/run-log.ts';
import type { SeenPod } from '../../history/pods.ts';
import { containersOf } from '../../kube/pod-health.ts';
import type { Pod } from '../../kube/pods.ts';
import { conditionText } from '../../readiness/verdict.ts';
import { seenUntil, type Recording } from '../../recording/recording.ts';
import { evidenceOf, statusEvidence, type Clue } from '../problem.ts';
import { inContainer, linkToNode, nodeNameOf, specOf, type Diagnosis } from './diagnosis.ts';
import { runsToCompletion, type Crash, type PodEpisode } from './pod-episodes.ts';
import { hostsOf } from './spec-hosts.ts';

// Why a pod whose containers got to run is not well.

/** For a pod that the kubelet or the scheduler has ended as a whole. */
export function evictionFault(recording: Recording, pod: SeenPod, { status }: Pod): Diagnosis | undefined {
  const { reason, message = '' } = status ?? {};
  if (!reason) return undefined;
  return {
    reason: reason === 'Evicted' ? 'evicted' : 'pod-failed',
    message: reason === 'Evicted' ? `had a pod evicted: ${message}` : `had a pod fail with ${reason}: ${message}`,
    evidence: [statusEvidence(`${reason}: ${message}`)],
    links: /node/i.test(message) ? linkToNode(recording, pod) : [],
  };
}

/** `count` is that of the whole workload. */
export function crashFault(
  recording: Recording,
  pod: SeenPod,
  crash: Crash,
  count: number,
  events: SeenEvent[],
): Diagnosis {
  const { name, exit } = crash.container;
  const exitMessage = exit.message && oneLine(exit.message, 1000);
  const spec = specOf(pod, name);
  const where = inContainer(pod, name);
  const logs = logsOf(recording, pod.uid, name).filter(({ run }) => run <= crash.run);
  const log = logs.findLast(({ tail }) => tail.length > 0);
  const ending = `${name} exited with ${exit.code} (${exit.reason ?? 'no reason'})`;
  const status = statusEvidence(exitMessage ? `${ending}: ${exitMessage}` : ending, crash.at);

  const limit = spec?.resources?.limits?.memory;
  if (exit.reason === 'OOMKilled') {
    return {
      reason: 'out-of-memory',
      message: `was OOM-killed ${times(count)}${where}${limit ? `, at its memory limit of ${limit}` : ', with no memory limit of its own'}`,
      field: limit ? { key: 'memory', value: limit } : undefined,
      evidence: [status, ...(log?.tail.slice(-3).map(logEvidence) ?? [])],
    };
  }
  if (exit.reason === 'StartError' || exit.reason === 'ContainerCannotRun') {
    const why = exitMessage?.replace(/.*(container process|during container init): /, '') ?? exit.reason;
    return { reason: 'container-start', message: `cannot start${where}: ${why}`, evidence: [status] };
  }

  const error = log && standingError([log], Infinity);
  const own = events.filter(({ container }) => container === name);
  // The kubelet sends at most 25 Events about a pod in a while, so later kills show only in how the runs end.
  const wasSignalled = exit.code === 137 || exit.code === 143;
  const kill = own.findLast(
    ({ reason, message, until }) =>
      reason === 'Killing' && message.includes(' probe') && (wasSignalled || until >= crash.at - exit.ranFor - 5000),
  );
  const probe = (['liveness', 'startup'] as const).find((each) => kill?.message.includes(`${each} probe`));
  if (probe) {
    const failure = own.findLast(({ message }) => message.toLowerCase().startsWith(`${probe} probe`));
    // What it says once it is told to stop is only that it stops.
    const line = error ?? log?.tail.findLast(({ at }) => at < crash.at - (exit.code === 137 ? 0 : 3000));
    return {
      reason: `${probe}-probe`,
      message: `was killed ${times(count)}${where} by its ${probe} probe${asks(spec, probe)}${probeAnswer(failure)}${logSays(error ?? (line && mayHoldUp(line) ? line : undefined))}`,
      field: { key: `${probe}Probe` },
      evidence: [...evidenceOf(failure), status, ...evidenceOf(error)],
      clues: cluesIn(pod, error),
    };
  }
  const hook = own.findLast(({ reason }) => reason === 'FailedPostStartHook');
  if (hook) {
    const message = `was killed ${times(count)}${where}, because its postStart hook failed`;
    return { reason: 'post-start-hook', message, field: { key: 'postStart' }, evidence: [eventEvidence(hook), status] };
  }

  const words = log?.lastWords ?? log?.tail.at(-1);
  // With FallbackToLogsOnError, the termination message is only the end of the log.
  const isOwnMessage =
    exitMessage && !exitMessage.includes(log?.tail.at(-1)?.text.slice(-20) ?? '') && exitMessage.length < 400;
  const said = exitMessage && (isOwnMessage || !words) ? { at: crash.at, text: exitMessage } : words;
  const ended = runsToCompletion(pod) || pod.last.state.spec?.restartPolicy === 'Never' ? 'failed' : 'crashed';
  // The runtime misses the kernel's word of an OOM kill when the container is gone first.
  const likelyWhy = exit.code === 137 && limit ? ` (killed, probably at its memory limit of ${limit})` : '';
  const what =
    exit.code === 0
      ? `exited ${times(count)}${where} with code 0, though it should keep running`
      : `${ended} ${times(count)}${where} with exit code ${exit.code}${likelyWhy}`;
  // What ends a program is often only that it has given up on what it kept trying.
  const before =
    error && error.count > 1 && error.text !== said?.text && crash.at - error.at < 30_000 ? error : undefined;
  const tail = log?.tail.slice(-5) ?? [];
  const context = said && !said.hosts?.length && soundsLikeNetwork(said) ? tail : [];
  const shown = new Map([before ?? [], said ?? [], tail.slice(-4)].flat().map((line) => [line.text, line]));
  return {
    reason: exit.code === 0 ? 'exits' : 'crash',
    message: `${what}${said ? `: ${quoted(said.text)}` : ''}${before ? `. Before that it kept logging ${quoted(before.text)}` : ''}`,
    evidence: [status, ...shown.values().map(logEvidence)],
    clues: cluesIn(pod, said, [before ?? [], context].flat()),
  };
}

/** For a pod that runs, and neither gets ready nor completes. */
export function unreadyFault(recording: Recording, episode: PodEpisode, version: Pod, events: SeenEvent[]): Diagnosis {
  const { pod } = episode;
  const running = containersOf(version).filter(({ runningSince }) => runningSince);
  const init = running.find(({ name }) => specOf(pod, name)?.isInit);
  const container = init ?? running.find(({ healthy }) => !healthy);
  const logs = latestRuns(logsOf(recording, pod.uid, container?.name));
  const error = standingError(logs, episode.until);
  const lines = logs.flatMap(({ tail }) => tail.findLast(({ at }) => at <= episode.until) ?? []);
  const lastLine = lines.sort((a, b) => a.at - b.at).at(-1) ?? logs[0]?.tail.at(-1);
  const line = error && (error.count > 1 || error.isDeclared) ? error : (lastLine ?? error);
  const common = { evidence: evidenceOf(line), clues: cluesIn(pod, line) };
  const links = linkToNode(recording, pod);

  const says = logSays(line);
  if (init) return { ...common, reason: 'init-waits', message: `is held up by its init container ${init.name}${says}` };
  const gate = version.status?.conditions?.find(({ type, status, reason = '' }) =>
    type === 'DisruptionTarget'
      ? status === 'True'
      : type === 'Ready' && !/^(Containers|PodCompleted|PodFailed|$)/.test(reason),
  );
  if (!container && !gate && runsToCompletion(pod))
    return { ...common, reason: 'unfinished', message: `has not completed${stillRunning(version)}${says}` };
  if (!container) {
    const message = gate ? `is not ready: ${gate.message ?? gate.reason}` : `is not ready on ${nodeNameOf(pod)}`;
    return { reason: 'not-ready', message, evidence: gate ? [statusEvidence(conditionText(gate))] : [], links };
  }
  const failure = events.findLast(
    (event) => event.container === container.name && /^(Readiness|Startup) probe/.test(event.message),
  );
  const probe = failure?.message.startsWith('Startup') ? 'startup' : 'readiness';
  const where = inContainer(pod, container.name);
  const spec = specOf(pod, container.name);
  const delay = spec?.[`${probe}Probe`]?.initialDelaySeconds ?? 0;
  const isDelayed =
    Date.parse(container.runningSince ?? '') + 1000 * delay > Math.min(episode.until, seenUntil(recording));
  const idle = isDelayed && delay > 0 ? `has not run yet, since its initialDelaySeconds is ${delay}` : 'has not passed';
  const why = `its ${probe} probe${asks(spec, probe)} ${failure ? `fails${probeAnswer(failure)}` : idle}`;
  // An answer such as 404 is about the probe itself, whatever else the pod waits for.
  const isProbesFault = /statuscode: 40\d|HTTP response to HTTPS|not found/.test(failure?.message ?? '') && !error;
  return {
    ...common,
    ...(isProbesFault ? { links: [], clues: [] } : { links }),
    reason: 'readiness-probe',
    message: `is not ready${where}: ${why}${error || (line && mayHoldUp(line)) ? says : ''}`,
    field: error ? undefined : { key: `${probe}Probe` },
    evidence: evidenceOf(failure, line),
  };
}

function stillRunning(version: Pod): string {
  const containers = containersOf(version);
  const names = containers.flatMap(({ name, runningSince }) => (runningSince ? name : []));
  const done = containers.filter(({ exit }) => exit?.code === 0).at(-1);
  return done && names.length > 0
    ? `: container ${names.join(' and ')} is still running, and ${done.name} has ended`
    : '';
}

export function asks(spec: ReturnType<typeof specOf>, probe: 'liveness' | 'readiness' | 'startup'): string {
  const { httpGet, tcpSocket, grpc } = spec?.[`${probe}Probe`] ?? {};
  const port = (httpGet ?? tcpSocket ?? grpc)?.port;
  if (port === undefined) return '';
  const isUnknown = /[a-z]/.test(String(port)) && !spec?.ports?.some(({ name }) => name === port);
  const get = httpGet ? `GET ${(httpGet.path ?? '/').replace(/\?.*/, '')} on ` : '';
  return ` (${get}port ${String(port)}${isUnknown ? `, but the container has no port named "${String(port)}"` : ''})`;
}

const latestRuns = (logs: RunLog[]): RunLog[] => [...new Map(logs.map((log) => [log.container, log])).values()];

export const probeAnswer = (event?: SeenEvent): string => {
  const preamble = /^\w+ probe (failed|errored( and resulted in \w+ state)?):? ?(Get "[^"]*": )?/;
  const answer = event?.message.replace(preamble, '');
  return answer ? `: ${abridged(answer, 200)}` : '';
};

const logSays = (line?: LogLine): string => (line ? `. Its log says ${quoted(line.text)}` : '');

/** A last line that is no error is quoted only if it may say why a probe does not pass. */
const mayHoldUp = (line: LogLine): boolean =>
  soundsLikeNetwork(line) ||
  /listen|serving|\bbind|\bport\b|:\d{2,5}\b(?!:)|loading|warming|migrat|sync|\b(?:not|no|cannot|fail\w*|error)\b/i.test(
    line.text,
  );

const soundsLikeNetwork = ({ text }: LogLine): boolean =>
  /connect|refused|unreachable|unavailable|time[d ]*out|deadline|waiting|dial|resolv|no route|not (yet )?(ready|up)|giv(e|ing) up|retr(y|ies)/i.test(
    text,
  );

/** A pod depends on what its own words name. Only where they name nothing is it taken to depend on what its spec does. */
function cluesIn({ last }: SeenPod, line: LogLine | undefined, context: LogLine[] = []): Clue[] {
  const lines = [line ?? [], context].flat();
  const guesses = !line || (soundsLikeNetwork(line) && !lines.some(({ hosts }) => hosts?.length));
  const ofSpec = guesses ? [{ text: '', hosts: hostsOf(last.state) }] : [];
  return [...lines.map(({ text, hosts }) => ({ text, hosts })), ...ofSpec];
}
