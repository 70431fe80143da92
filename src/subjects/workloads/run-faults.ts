import { times } from '../../base/text.ts';
import type { Recording } from '../../recording/recording.ts';
import { eventEvidence, type SeenEvent } from '../events/event-index.ts';
import { conditionText } from '../facts.ts';
import { logEvidence, logsOf, quoted, standingError } from '../logs/log-index.ts';
import type { LogLine, RunLog } from '../logs/run-log.ts';
import { subjectOf } from '../trouble.ts';
import { inContainer, type Diagnosis } from './diagnosis.ts';
import { runsToCompletion, type Crash, type PodEpisode } from './pod-episodes.ts';
import type { PodState } from './pod-source.ts';
import type { SeenPod } from './workload-index.ts';

// Why a pod whose containers got to run is not well.

/** For a pod that the kubelet or the scheduler has ended as a whole. */
export function evictionFault(state: PodState): Diagnosis | undefined {
  if (!state.failure) return undefined;
  const { reason, message = '' } = state.failure;
  return {
    reason: reason === 'Evicted' ? 'evicted' : 'pod-failed',
    message: reason === 'Evicted' ? `had a pod evicted: ${message}` : `had a pod fail with ${reason}: ${message}`,
    evidence: [{ source: 'status', text: `${reason}: ${message}` }],
    needs: /node/i.test(message) ? [subjectOf(undefined, 'Node', state.node ?? '')] : [],
    isNotable: true,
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
  const { name, exit, exitMessage } = crash.container;
  const spec = pod.spec?.containers.find((each) => each.name === name);
  const where = inContainer(name, pod.spec?.containers ?? []);
  const logs = logsOf(recording, pod.uid, name).filter(({ run }) => run <= crash.run);
  const log = logs.findLast(({ tail }) => tail.length > 0);
  const status = {
    source: 'status',
    at: crash.at,
    text: `${name} exited with ${exit.code} (${exit.reason ?? 'no reason'})${exitMessage ? `: ${exitMessage}` : ''}`,
  } as const;
  // The kubelet doubles its pause up to five minutes.
  const common = { isNotable: true, backOff: Math.min(10_000 * 2 ** crash.run, 300_000) + exit.ranFor };

  if (exit.reason === 'OOMKilled') {
    const limit = spec?.memoryLimit;
    return {
      ...common,
      reason: 'out-of-memory',
      message: `was OOM-killed ${times(count)}${where}${limit ? `, at its memory limit of ${limit}` : ', with no memory limit of its own'}`,
      field: limit ? { key: 'memory', value: limit } : undefined,
      evidence: [status, ...(log?.tail.slice(-3).map(logEvidence) ?? [])],
    };
  }
  if (exit.reason === 'StartError' || exit.reason === 'ContainerCannotRun') {
    const why = exitMessage?.replace(/.*(container process|during container init): /, '') ?? exit.reason;
    return { ...common, reason: 'container-start', message: `cannot start${where}: ${why}`, evidence: [status] };
  }

  const own = events.filter(({ container }) => container === name);
  // The kubelet sends at most 25 Events about a pod in a while, so later kills show only in how the runs end.
  const wasSignalled = exit.code === 137 || exit.code === 143;
  const kill = own.findLast(
    ({ reason, message, until }) =>
      reason === 'Killing' && message.includes(' probe') && (wasSignalled || until >= crash.at - exit.ranFor - 5000),
  );
  const probe = (['Liveness', 'Startup'] as const).find((each) =>
    kill?.message.includes(`${each.toLowerCase()} probe`),
  );
  if (probe) {
    const failure = own.findLast(({ message }) => message.startsWith(`${probe} probe`));
    const error = log && standingError([log], Infinity);
    // What it says once it is told to stop is only that it stops.
    const asks = spec?.probes[probe] ? ` (${spec.probes[probe]})` : '';
    return {
      ...common,
      reason: `${probe.toLowerCase()}-probe`,
      message: `was killed ${times(count)}${where} by its ${probe.toLowerCase()} probe${asks}${probeAnswer(failure)}${logSays(error ?? log?.tail.findLast(({ at }) => at < crash.at - (exit.code === 137 ? 0 : 3000)))}`,
      field: { key: `${probe.toLowerCase()}Probe` },
      evidence: [...(failure ? [eventEvidence(failure)] : []), status, ...(error ? [logEvidence(error)] : [])],
      ...dependence(pod, error, []),
    };
  }
  const hook = own.findLast(({ reason }) => reason === 'FailedPostStartHook');
  if (hook) {
    const message = `was killed ${times(count)}${where}, because its postStart hook failed`;
    return {
      ...common,
      reason: 'post-start-hook',
      message,
      field: { key: 'postStart' },
      evidence: [eventEvidence(hook), status],
    };
  }

  const words = log?.lastWords ?? log?.tail.at(-1);
  // With FallbackToLogsOnError, the termination message is only the end of the log.
  const said =
    words &&
    !(exitMessage && !exitMessage.includes(log?.tail.at(-1)?.text.slice(-20) ?? '') && exitMessage.length < 400)
      ? words
      : exitMessage
        ? { at: crash.at, text: exitMessage }
        : undefined;
  const ended = runsToCompletion(pod) || pod.spec?.restartPolicy === 'Never' ? 'failed' : 'crashed';
  const what =
    exit.code === 0
      ? `exited ${times(count)}${where} with code 0, though it should keep running`
      : `${ended} ${times(count)}${where} with exit code ${exit.code}`;
  const earlier = log && standingError([log], Infinity);
  // What ends a program is often only that it has given up on what it kept trying.
  const before =
    earlier && earlier.count > 1 && earlier.text !== said?.text && crash.at - earlier.at < 30_000 ? earlier : undefined;
  return {
    ...common,
    reason: exit.code === 0 ? 'exits' : 'crash',
    message: `${what}${said ? `: ${quoted(said.text)}` : ''}${before ? `. Before that it kept logging ${quoted(before.text)}` : ''}`,
    evidence: [
      status,
      ...[
        ...new Map(
          [before, said, ...lastLines(log, 4)].flatMap((line) => (line ? [[line.text, line] as const] : [])),
        ).values(),
      ].map(logEvidence),
    ],
    ...dependence(
      pod,
      said,
      [before ?? [], said && !said.hosts?.length && soundsLikeNetwork(said) ? lastLines(log, 5) : []].flat(),
    ),
  };
}

/** For a pod that runs, and neither gets ready nor completes. */
export function unreadyFault(
  recording: Recording,
  episode: PodEpisode,
  state: PodState,
  events: SeenEvent[],
): Diagnosis {
  const { pod } = episode;
  const running = state.containers.filter(({ runningSince }) => runningSince);
  const specOf = (name?: string) => pod.spec?.containers.find((each) => each.name === name);
  const init = running.find(({ name }) => specOf(name)?.isInit);
  const container = init ?? running.find(({ healthy }) => !healthy);
  const logs = latestRuns(logsOf(recording, pod.uid, container?.name));
  const error = standingError(logs, episode.until);
  const lastLine =
    logs
      .flatMap(({ tail }) => tail.filter(({ at }) => at <= episode.until).slice(-1))
      .sort((a, b) => a.at - b.at)
      .at(-1) ?? logs[0]?.tail.at(-1);
  const line = error && (error.count > 1 || error.isDeclared) ? error : (lastLine ?? error);
  const common = {
    isTransitional: true,
    backOff: 30_000,
    evidence: line ? [logEvidence(line)] : [],
    ...dependence(pod, line, []),
  };
  const needs = [...common.needs, subjectOf(undefined, 'Node', state.node ?? '')];

  if (init)
    return {
      ...common,
      reason: 'init-waits',
      message: `is held up by its init container ${init.name}${logSays(line)}`,
    };
  const gate = state.conditions?.find(({ type }) => type === 'Ready' || type === 'DisruptionTarget');
  if (!container) {
    if (gate)
      return {
        reason: 'not-ready',
        message: `is not ready: ${gate.message ?? gate.reason}`,
        evidence: [{ source: 'status', text: conditionText(gate) }],
        isTransitional: true,
        needs,
      };
    if (runsToCompletion(pod))
      return { ...common, reason: 'unfinished', message: `has not completed${stillRunning(state)}${logSays(line)}` };
    return {
      reason: 'not-ready',
      message: `has a pod on ${state.node} that is not ready`,
      evidence: [],
      isTransitional: true,
      backOff: 30_000,
      needs,
    };
  }
  const failure = events.findLast(
    (event) => event.container === container.name && /^(Readiness|Startup) probe/.test(event.message),
  );
  const probe = failure?.message.startsWith('Startup') ? 'Startup' : 'Readiness';
  const asks = specOf(container.name)?.probes[probe];
  const where = inContainer(container.name, pod.spec?.containers ?? []);
  const why = failure
    ? `its ${probe.toLowerCase()} probe${asks ? ` (${asks})` : ''} fails${probeAnswer(failure)}`
    : `its readiness probe${asks ? ` (${asks})` : ''} has not passed`;
  // An answer such as 404 is about the probe itself, whatever else the pod waits for.
  const isProbesFault = /statuscode: 40\d|HTTP response to HTTPS|not found/.test(failure?.message ?? '') && !error;
  return {
    ...common,
    ...(isProbesFault ? { needs: [], clues: [], isUnexplained: false } : { needs }),
    reason: 'readiness-probe',
    message: `is not ready${where}: ${why}${logSays(line)}`,
    field: error ? undefined : { key: `${probe.toLowerCase()}Probe` },
    evidence: [...(failure ? [eventEvidence(failure)] : []), ...common.evidence],
  };
}

function stillRunning({ containers }: PodState): string {
  const names = containers.flatMap(({ name, runningSince }) => (runningSince ? name : []));
  const done = containers.filter(({ exit }) => exit?.code === 0).at(-1);
  return done && names.length > 0
    ? `: container ${names.join(' and ')} is still running, and ${done.name} has ended`
    : '';
}

/** An error is kept at greater length than the same line in the tail. */
const lastLines = (log: RunLog | undefined, count: number): LogLine[] =>
  log?.tail
    .slice(-count)
    .map(
      (line) =>
        log.errors.find(({ text }) => line.text.endsWith('…') && text.startsWith(line.text.slice(0, -1))) ?? line,
    ) ?? [];

const latestRuns = (logs: RunLog[]): RunLog[] => [...new Map(logs.map((log) => [log.container, log])).values()];

const probeAnswer = (event?: SeenEvent): string => {
  const answer = event?.message.replace(/^\w+ probe (failed|errored):? ?(Get "[^"]*": )?/, '');
  return answer ? `: ${answer.slice(0, 200)}` : '';
};

const logSays = (line?: LogLine): string => (line ? `. Its log says ${quoted(line.text)}` : '');

const soundsLikeNetwork = ({ text }: LogLine): boolean =>
  /connect|refused|unreachable|unavailable|time[d ]*out|deadline|waiting|dial|resolv|no route|not (yet )?(ready|up)|giv(e|ing) up|retr(y|ies)/i.test(
    text,
  );

/** A pod depends on what its own words name. Only where they name nothing is it taken to depend on what its spec does. */
function dependence({ workload, spec }: SeenPod, line: LogLine | undefined, context: LogLine[]) {
  const lines = [line ?? [], context].flat();
  const guesses = !line || (soundsLikeNetwork(line) && !lines.some(({ hosts }) => hosts?.length));
  return {
    needs: [workload],
    clues: [...lines, ...(guesses ? [{ text: '', hosts: spec?.hosts }] : [])],
    isUnexplained: !line || !('count' in line || /error|fatal|panic|fail|cannot|invalid|unknown|not /i.test(line.text)),
  };
}
