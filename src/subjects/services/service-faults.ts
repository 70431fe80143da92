import { listed } from '../../base/text.ts';
import { selects } from '../../kube/label-selector.ts';
import { livesOf, stateAt, type Life } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { beginningOf, deletionOf } from '../facts.ts';
import { overlap, partsOf, shortSubject, type Implied, type Span } from '../trouble.ts';
import { podsIn, seenControllers, workloadOf } from '../workloads/workload-index.ts';
import { endpoints, type ServiceState } from './service-source.ts';

type Fault = Pick<Implied, 'reason' | 'message' | 'needs' | 'field'> & Partial<Span>;

/** The workloads and pods that were in the Service's namespace in that time, and those of them that it selects. */
function backendsOf(recording: Recording, { subject, selector }: ServiceState, span: Span) {
  const { namespace } = partsOf(subject);
  const wasThere = (life: Parameters<typeof beginningOf>[0]) =>
    overlap({ since: beginningOf(life), until: deletionOf(life) ?? Infinity }, span);
  const pods = podsIn(recording, namespace).filter(wasThere);
  const controllers = seenControllers(recording).filter(
    (life) => partsOf(life.last.state.subject).namespace === namespace && wasThere(life),
  );
  const all = [
    ...pods.map(({ workload, spec }) => ({ workload, labels: spec?.labels, spec, wanted: undefined })),
    ...controllers.map((life) => ({ ...life.last.state, workload: workloadOf(life), spec: undefined })),
  ];
  return { all, selected: selector ? all.filter(({ labels }) => selects({ matchLabels: selector }, labels)) : [] };
}

const slicesOf = perRecording((recording) =>
  Map.groupBy(livesOf(recording, endpoints), ({ first }) => first.state.subject),
);

/** The latest time within the span in which nothing was ready behind the Service. */
function emptySpan(recording: Recording, service: Life<ServiceState>, within: Span): Span | undefined {
  const slices = slicesOf(recording).get(service.last.state.subject) ?? [];
  const changes = slices.flatMap(({ sightings, gone }) => [...sightings, gone ?? []].flat().map(({ at }) => at));
  const spans: Span[] = [];
  for (const at of [service.first.at, ...changes.filter((at) => at > service.first.at).sort((a, b) => a - b)]) {
    const isServed = slices.some(
      (slice) => (stateAt(slice, Math.max(at, slice.first.by ? slice.first.at : at))?.ready ?? 0) > 0,
    );
    const last = spans.at(-1);
    if (isServed && last?.until === Infinity) last.until = at;
    if (!isServed && last?.until !== Infinity)
      spans.push({ since: at === service.first.at ? beginningOf(service) : at, until: Infinity });
  }
  // An uninstall empties it just as it ends the client's trouble.
  return spans.findLast(
    (span) => overlap(span, within, 5000) && span.since <= Math.max(within.since, within.until - 2000),
  );
}

/** What about the Service can keep a client from getting through to that port in that time. */
export function serviceFault(
  recording: Recording,
  service: Life<ServiceState>,
  port: number | undefined,
  span: Span,
): Fault | undefined {
  const state = stateAt(service, span.until) ?? service.last.state;
  const { selector, ports, isHeadless } = state;
  const used =
    ports.find((each) => each.port === port) ?? (port === undefined && ports.length === 1 ? ports[0] : undefined);
  if (port !== undefined && !used && !isHeadless && ports.length > 0) {
    return {
      reason: 'wrong-port',
      message: `has no port ${port}, only ${listed(ports.map(({ port }) => String(port)))}`,
      field: { key: 'ports' },
    };
  }
  const empty = emptySpan(recording, service, span);
  const { all, selected } = backendsOf(recording, state, span);
  const workloads = [...new Set(selected.map(({ workload }) => workload))];
  const declared = selected.flatMap(({ spec }) => spec?.containers.flatMap(({ ports = [] }) => ports) ?? []);
  const hasPods = selected.some(({ spec }) => spec);
  // A port need not be declared, so a number counts only against pods that declare others.
  const isStray =
    used &&
    hasPods &&
    !isHeadless &&
    (typeof used.target === 'string'
      ? !declared.some(({ name }) => name === used.target)
      : declared.length > 0 && !declared.some(({ port }) => port === used.target));
  if (isStray && !(empty && empty.until >= span.until)) {
    const theirs = listed([...new Set(declared.map(({ name, port }) => (name ? `${name} (${port})` : String(port))))]);
    // A chart's test pod has the labels of the workload that it tests.
    const servers = selected.filter(({ spec }) => declared.length === 0 || spec?.containers.some(({ ports }) => ports));
    const names = listed([...new Set(servers.map(({ workload }) => shortSubject(workload)))]);
    return {
      reason: 'wrong-target-port',
      message: `sends port ${used.port} to the targetPort ${used.target}, but ${names} declares ${theirs ? `only ${theirs}` : 'no port'}`,
      field: { key: 'targetPort', value: String(used.target) },
    };
  }
  if (!empty) return undefined;
  if (selector && workloads.length === 0) {
    const shared = (labels: Record<string, string> = {}) =>
      Object.keys(selector).filter((key) => labels[key] === selector[key]).length;
    const namesake = (workload: string) => Number(partsOf(workload).name.includes(partsOf(state.subject).name));
    const [nearest] = all.toSorted(
      (a, b) => shared(b.labels) + namesake(b.workload) - shared(a.labels) - namesake(a.workload),
    );
    const hint =
      nearest && shared(nearest.labels) + namesake(nearest.workload) > 0
        ? Object.keys(selector)
            .filter((key) => nearest.labels?.[key] !== selector[key])
            .map((key) => (nearest.labels?.[key] ? `${key}=${nearest.labels[key]}` : `no label ${key}`))
        : [];
    const wanted = Object.entries(selector)
      .map((pair) => pair.join('='))
      .join(',');
    return {
      ...empty,
      reason: 'selects-no-pod',
      message: `has no endpoints, because its selector ${wanted} matches no pod${nearest && hint.length > 0 ? ` (${shortSubject(nearest.workload)} has ${hint.join(', ')})` : ''}`,
      field: { key: 'selector' },
    };
  }
  const idle = selected.find(({ wanted }) => wanted === 0);
  const why = !selector
    ? ', and no selector'
    : idle
      ? `, because ${shortSubject(idle.workload)} ${partsOf(idle.workload).kind === 'daemonset' ? 'fits no node' : 'is scaled to 0 replicas'}`
      : '';
  return { ...empty, reason: 'no-endpoints', message: `has no endpoints${why}`, needs: workloads };
}

/** Those of a Service that has endpoints: one without a readiness probe may crash, or be unwell and stay in. */
export const workloadsBehind = (recording: Recording, service: Life<ServiceState>, span: Span): string[] => [
  ...new Set(backendsOf(recording, service.last.state, span).selected.map(({ workload }) => workload)),
];
