import { shortSubject } from '../base/subject.ts';
import { isCustomKind } from '../kube/discovery.ts';
import { indexed, perRecording, type Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';
import { isRoutine, quoted, runLogs } from './logs/logs.ts';
import type { LoggedError, LogLine } from './logs/run-log.ts';
import type { Ref, Tracked } from './objects.ts';
import { distinct, isClusterOwn, seenPods } from './pods.ts';
import { requestsAbout, requestsOf, resourceOf, senderOf } from './requests/requests.ts';
import { skew, type Span } from './spans.ts';

// Which workload looks after an object, and what it has logged about it.

/** The job's workloads that watch or write each kind, or have tried to. */
const interests = perRecording((recording) => {
  const found = new Map<string, { resource: string; workload: Ref; namespace?: string; writes: boolean }>();
  const isOfCluster = ({ by }: Sent) =>
    [seenPods(recording).get(by.podUid ?? '')].some((pod) => pod && isClusterOwn(recording, pod));
  for (const request of requestsOf(recording)) {
    const resource = resourceOf(request);
    const writes = isWrite(request);
    const { namespace } = request;
    const looks = request.verb === 'watch' || request.decision === 'forbid';
    const workload = (writes || looks) && !isOfCluster(request) && senderOf(recording, request);
    if (workload)
      found.set([resource, workload.uid, namespace, writes].join(' '), { resource, workload, namespace, writes });
  }
  return [...found.values()];
});

const interestsOf = indexed(interests, ({ resource }) => [resource]);
const interestsIn = indexed(interests, ({ resource, namespace }) => [resource, namespace]);

export const watchersOf = (recording: Recording, resource: string): Ref[] =>
  distinct(interestsOf(recording, resource).map(({ workload }) => workload));

/** The workloads that have written the object. */
export const writersOf = (recording: Recording, object: Tracked): Ref[] =>
  distinct(requestsAbout(recording, object).flatMap((each) => (isWrite(each) && senderOf(recording, each)) || []));

/** Those that look at the object's namespace, and those that only look at others. */
export function controllersOf(recording: Recording, object: Tracked) {
  const { resource, namespace } = object;
  const all = isCustomKind(resource) ? interestsOf(recording, resource) : [];
  if (all.length === 0) return { workloads: writersOf(recording, object), elsewhere: [] };
  const here = [undefined, namespace].flatMap((scope) => interestsIn(recording, resource, scope));
  const chosen = here.some(({ writes }) => writes) ? here.filter(({ writes }) => writes) : here;
  return { workloads: distinct(chosen.map(({ workload }) => workload)), elsewhere: here.length > 0 ? [] : all };
}

interface Logged<Line> {
  line: Line;
  workload: Ref;
}

const byName = perRecording((recording) => {
  const runs = runLogs(recording).flatMap((log) => {
    const workload = seenPods(recording).get(log.uid)?.workload;
    return workload ? { ...log, workload } : [];
  });
  const errors = runs.flatMap(({ errors, workload }) =>
    errors.flatMap((line) => (isRoutine(line) ? [] : (line.names ?? []).map((name) => ({ name, line, workload })))),
  );
  const lines = runs.flatMap(({ named = [], workload }) => named.map((line) => ({ line, workload })));
  return { errors: Map.groupBy(errors, ({ name }) => name), lines: Map.groupBy(lines, ({ line }) => line.name) };
});

function about<Line>(recording: Recording, index: Map<string, Logged<Line>[]>, object: Tracked): Logged<Line>[] {
  const { workloads } = controllersOf(recording, object);
  const all = [`${object.namespace}/${object.name}`, object.name].flatMap((name) => index.get(name) ?? []);
  return all.filter(({ workload }) => workloads.length === 0 || workloads.some(({ uid }) => uid === workload.uid));
}

/** The errors that its controllers logged about the object in that time, the most telling last. */
export const errorsAbout = (recording: Recording, object: Tracked, span: Span): Logged<LoggedError>[] =>
  about(recording, byName(recording).errors, object)
    .filter(({ line }) => line.at >= span.since - skew && line.firstAt <= span.until)
    .sort((a, b) => Number(a.line.isDeclared) - Number(b.line.isDeclared) || a.line.at - b.line.at);

/** All that they logged about it in that time, in order. */
export const linesAbout = (recording: Recording, object: Tracked, span: Span): Logged<LogLine>[] =>
  about(recording, byName(recording).lines, object)
    .filter(({ line }) => line.at >= span.since - skew && line.at <= span.until)
    .sort((a, b) => a.line.at - b.line.at);

/** To follow a sentence about the object. */
export const controllerLogs = ({ workload, line }: Logged<LogLine>): string =>
  `. Its controller ${shortSubject(workload.subject)} logs ${quoted(line.text)}`;
