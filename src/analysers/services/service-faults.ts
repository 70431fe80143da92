import type { V1Deployment, V1EndpointSlice, V1Service } from '@kubernetes/client-node';
import { partsOf, shortSubject } from '../../base/subject.ts';
import { listed } from '../../base/text.ts';
import { objectsOf, type Ref, type Tracked } from '../../history/objects.ts';
import { containerSpecsOf, distinct, podsIn, seenControllers, workloadOf } from '../../history/pods.ts';
import { overlap, skew, type Span } from '../../history/spans.ts';
import { selects } from '../../kube/label-selector.ts';
import type { Raw } from '../../kube/objects.ts';
import { isWorkloadKind, progressOf, type Workload } from '../../kube/rollout.ts';
import { stateAt } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { linksTo, type Implied } from '../problem.ts';

export type Service = Tracked<Raw<V1Service>>;

export const servicesOf = (recording: Recording): Service[] => objectsOf(recording, 'services');

type Fault = Pick<Implied, 'reason' | 'message' | 'links' | 'field' | 'since' | 'until'>;

/** A pod, or what makes pods. */
interface Backend {
  workload: Ref;
  labels?: Record<string, string>;
  /** Of a pod. */
  ports?: { name?: string; containerPort: number }[];
  isIdle?: boolean;
}

const controllersByNamespace = perRecording((recording) =>
  Map.groupBy(seenControllers(recording), ({ namespace }) => namespace),
);

/** Those that were in the Service's namespace in that time, and those of them that it selects. */
function backendsOf(recording: Recording, { metadata: { namespace }, spec }: Raw<V1Service>, span: Span) {
  const wasThere = ({ since, deletedAt = Infinity }: Tracked) => overlap({ since, until: deletedAt }, span);
  const pods = podsIn(recording, namespace)
    .filter(wasThere)
    .map(({ workload, last: { state } }): Backend => ({
      workload,
      labels: state.metadata.labels,
      ports: containerSpecsOf(state).flatMap(({ ports = [] }) => ports),
    }));
  const controllers = (controllersByNamespace(recording).get(namespace) ?? [])
    .filter(wasThere)
    .map((each): Backend => ({
      workload: workloadOf(recording, each),
      labels: (each.last.state as Raw<V1Deployment>).spec?.template.metadata?.labels,
      isIdle: isWorkloadKind(each.kind) && progressOf(each.last.state as Workload).wanted === 0,
    }));
  const all = [...pods, ...controllers];
  return {
    all,
    selected: spec?.selector ? all.filter(({ labels }) => selects({ matchLabels: spec.selector }, labels)) : [],
  };
}

const slicesOf = perRecording((recording) =>
  Map.groupBy(
    objectsOf<Raw<V1EndpointSlice>>(recording, 'endpointslices.discovery.k8s.io'),
    ({ namespace, first }) => `${namespace} ${first.state.metadata.labels?.['kubernetes.io/service-name']}`,
  ),
);

// An empty slice has null for its list.
const serves = (slice?: Partial<Raw<V1EndpointSlice>>): boolean =>
  slice?.endpoints?.some(({ conditions }) => conditions?.ready ?? true) ?? false;

/** The latest time within the span in which nothing was ready behind the Service. */
function emptySpan(recording: Recording, service: Service, within: Span): Span | undefined {
  const slices = slicesOf(recording).get(`${service.namespace} ${service.name}`) ?? [];
  const changes = slices.flatMap(({ sightings, gone }) => [...sightings, gone ?? []].flat().map(({ at }) => at));
  const spans: Span[] = [];
  for (const at of [service.first.at, ...changes.filter((at) => at > service.first.at).sort((a, b) => a - b)]) {
    const isServed = slices.some((slice) => serves(stateAt(slice, Math.max(at, slice.first.by ? slice.first.at : at))));
    const last = spans.at(-1);
    if (isServed && last?.until === Infinity) last.until = at;
    if (!isServed && last?.until !== Infinity)
      spans.push({ since: at === service.first.at ? service.since : at, until: Infinity });
  }
  // An uninstall empties it just as it ends the client's problem.
  return spans.findLast(
    (span) => overlap(span, within, 5000) && span.since <= Math.max(within.since, within.until - skew),
  );
}

const names = (backends: Backend[]): string =>
  listed(distinct(backends.map(({ workload }) => workload)).map(({ subject }) => shortSubject(subject)));

/** What about the Service can keep a client from getting through to that port in that time. */
export function serviceFault(
  recording: Recording,
  service: Service,
  port: number | undefined,
  span: Span,
): Fault | undefined {
  const version = stateAt(service, span.until) ?? service.last.state;
  const { selector, ports = [], clusterIP } = version.spec ?? {};
  const isHeadless = clusterIP === 'None';
  const used =
    ports.find((each) => each.port === port) ?? (port === undefined && ports.length === 1 ? ports[0] : undefined);
  if (port !== undefined && !used && !isHeadless && ports.length > 0) {
    const message = `has no port ${port}, only ${listed(ports.map(({ port }) => String(port)))}`;
    return { reason: 'wrong-port', message, field: { key: 'ports' } };
  }
  const empty = emptySpan(recording, service, span);
  const { all, selected } = backendsOf(recording, version, span);
  const declared = selected.flatMap(({ ports = [] }) => ports);
  const target = used?.targetPort ?? used?.port;
  // A port need not be declared, so a number counts only against pods that declare others.
  const isStray =
    typeof target === 'string'
      ? selected.some(({ ports }) => ports) && !declared.some(({ name }) => name === target)
      : declared.length > 0 && !declared.some(({ containerPort }) => containerPort === target);
  if (used && !isHeadless && isStray && !(empty && empty.until >= span.until)) {
    const theirs = listed([
      ...new Set(
        declared.map(({ name, containerPort }) => (name ? `${name} (${containerPort})` : String(containerPort))),
      ),
    ]);
    // A chart's test pod has the labels of the workload that it tests.
    const servers = selected.filter(({ ports }) => declared.length === 0 || ports?.length);
    return {
      reason: 'wrong-target-port',
      message: `sends port ${used.port} to the targetPort ${target}, but ${names(servers)} declares ${theirs ? `only ${theirs}` : 'no port'}`,
      field: { key: 'targetPort', value: String(target) },
    };
  }
  if (!empty) return undefined;
  if (selector && selected.length === 0) {
    const wanted = Object.entries(selector).map((pair) => pair.join('='));
    const message = `has no endpoints, because its selector ${wanted.join(',')} matches no pod${nearMiss(service, selector, all)}`;
    return { ...empty, reason: 'selects-no-pod', message, field: { key: 'selector' } };
  }
  const idle = selected.find(({ isIdle }) => isIdle);
  const idleness =
    idle &&
    `, because ${names([idle])} ${partsOf(idle.workload.subject).kind === 'daemonset' ? 'fits no node' : 'is scaled to 0 replicas'}`;
  const message = `has no endpoints${selector ? (idleness ?? '') : ', and no selector'}`;
  return {
    ...empty,
    reason: 'no-endpoints',
    message,
    links: linksTo('selects', distinct(selected.map(({ workload }) => workload))),
  };
}

function nearMiss({ name }: Service, selector: Record<string, string>, backends: Backend[]): string {
  const differing = ({ labels = {} }: Backend) => Object.keys(selector).filter((key) => labels[key] !== selector[key]);
  const likeness = (each: Backend) =>
    Object.keys(selector).length - differing(each).length + Number(partsOf(each.workload.subject).name.includes(name));
  const [nearest] = backends.toSorted((a, b) => likeness(b) - likeness(a));
  if (!nearest || likeness(nearest) === 0) return '';
  const labels = differing(nearest).map((key) =>
    nearest.labels?.[key] ? `${key}=${nearest.labels[key]}` : `no label ${key}`,
  );
  return ` (${names([nearest])} has ${labels.join(', ')})`;
}

/** Those of a Service that has endpoints: one without a readiness probe may crash, or be unwell and stay in. */
export const workloadsBehind = (recording: Recording, service: Service, span: Span): Ref[] =>
  distinct(backendsOf(recording, service.last.state, span).selected.map(({ workload }) => workload));
