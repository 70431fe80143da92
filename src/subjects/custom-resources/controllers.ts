import { livesOf, type Life } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { isRoutine, runLogs } from '../logs/log-index.ts';
import type { LoggedError } from '../logs/run-log.ts';
import { requestDigests } from '../requests/request-index.ts';
import { partsOf, type Span } from '../trouble.ts';
import { seenPods } from '../workloads/workload-index.ts';
import { customResources, type ResourceState } from './resource-source.ts';

export const seenResources = perRecording((recording) =>
  livesOf(recording, customResources).filter((life): life is Life<ResourceState> => 'subject' in life.first.state),
);

/** By `resource.group`: the workloads that watch or write that kind, or have tried to. */
const interests = perRecording((recording) => {
  const found = requestDigests(recording).flatMap((digest) => {
    const pod = digest.type === 'rewriting' ? undefined : seenPods(recording).get(digest.by.podUid ?? '');
    const writes = digest.type === 'interest' && digest.writes;
    return pod
      ? { kind: `${digest.resource}.${digest.group}`, workload: pod.workload, namespace: digest.namespace, writes }
      : [];
  });
  return Map.groupBy(found, ({ kind }) => kind);
});

/** Those that look at the object's namespace, and those that only look at others. */
export function controllersOf(
  recording: Recording,
  { subject, resource, group }: Pick<ResourceState, 'subject' | 'resource' | 'group'>,
) {
  const all = interests(recording).get(`${resource}.${group}`) ?? [];
  const here = all.filter(({ namespace }) => !namespace || namespace === partsOf(subject).namespace);
  const writers = here.filter(({ writes }) => writes);
  return {
    workloads: [...new Set((writers.length > 0 ? writers : here).map(({ workload }) => workload))],
    elsewhere: here.length > 0 ? [] : all,
  };
}

const errorsByName = perRecording((recording) => {
  const named = runLogs(recording).flatMap(({ uid, errors }) =>
    errors.flatMap((error) =>
      isRoutine(error)
        ? []
        : (error.names ?? []).map((name) => ({ name, error, workload: seenPods(recording).get(uid)?.workload })),
    ),
  );
  return Map.groupBy(named, ({ name }) => name);
});

/** The errors that controllers logged about the object in that time, the most telling last. */
export function errorsAbout(
  recording: Recording,
  subject: string,
  controllers: string[],
  span: Span,
): { error: LoggedError; workload: string }[] {
  const { namespace, name } = partsOf(subject);
  return [...(errorsByName(recording).get(`${namespace}/${name}`) ?? []), ...(errorsByName(recording).get(name) ?? [])]
    .flatMap(({ error, workload }) =>
      workload && (controllers.length === 0 || controllers.includes(workload)) ? { error, workload } : [],
    )
    .filter(({ error }) => error.at >= span.since - 2000 && error.firstAt <= span.until)
    .sort((a, b) => Number(a.error.isDeclared) - Number(b.error.isDeclared) || a.error.at - b.error.at);
}

export const errorAbout = (...query: Parameters<typeof errorsAbout>) => errorsAbout(...query).at(-1);
