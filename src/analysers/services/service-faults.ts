import type { V1Deployment, V1EndpointSlice, V1Service } from '@kubernetes/client-node';
import { partsOf, shortSubject } from '../../base/subject.ts';
import { listed } from '../../base/text.ts';
import { ownerOf } from '../../history/lineage.ts';
import { objectsOf, versionAt, type Ref, type Tracked } from '../../history/objects.ts';
import { containerSpecsOf, distinct, seenControllers, seenPods, workloadOf, type SeenPod } from '../../history/pods.ts';
import { during, overlap, runsOf, skew, type Span } from '../../history/spans.ts';
import type { Raw } from '../../kube/objects.ts';
import { isWorkloadKind, progressOf, type Workload } from '../../kube/rollout.ts';
import { stateAt } from '../../recording/lives.ts';
import { indexed, perRecording, type Recording } from '../../recording/recording.ts';
import { linksTo, type Implied } from '../problem.ts';

export type Service = Tracked<Raw<V1Service>>;

export const servicesOf = (recording: Recording): Service[] => objectsOf(recording, 'services');

type Fault = Omit<Implied, 'object' | 'evidence'> | undefined;

/** A pod, or what makes pods. */
interface Backend extends Span {
  workload: Ref;
  namespace?: string;
  labels?: Record<string, string>;
  /** Of a pod. */
  ports?: { name?: string; containerPort: number }[];
  isIdle?: boolean;
}

const lifeOf = ({ namespace, since, deletedAt = Infinity }: Tracked) => ({ namespace, since, until: deletedAt });

export const portsOf = ({ last }: SeenPod) => containerSpecsOf(last.state).flatMap(({ ports = [] }) => ports);

const backends = perRecording((recording): Backend[] => [
  ...seenPods(recording)
    .values()
    .map((pod) => ({
      ...lifeOf(pod),
      workload: pod.workload,
      labels: pod.last.state.metadata.labels,
      ports: portsOf(pod),
    })),
  ...seenControllers(recording).map((each) => ({
    ...lifeOf(each),
    workload: workloadOf(recording, each),
    labels: (each.last.state as Partial<Raw<V1Deployment>>).spec?.template.metadata?.labels,
    isIdle: isWorkloadKind(each.kind) && progressOf(each.last.state as Workload).wanted === 0,
  })),
]);

const backendsIn = indexed(backends, ({ namespace }) => [namespace]);
const byLabel = indexed(
  (recording) =>
    backends(recording).flatMap((each) => Object.entries(each.labels ?? {}).map((label) => ({ ...each, label }))),
  ({ namespace, label }) => [namespace, ...label],
);

/** Those that the Service selected in that time. */
function selectedBy(recording: Recording, { metadata: { namespace }, spec }: Raw<V1Service>, span: Span): Backend[] {
  const wanted = Object.entries(spec?.selector ?? {});
  const [fewest = []] = wanted
    .map((label) => byLabel(recording, namespace, ...label))
    .sort((a, b) => a.length - b.length);
  return during(fewest, span).filter((each) => wanted.every(([key, value]) => each.labels?.[key] === value));
}

const slicesOf = indexed(
  (recording) => objectsOf<Raw<V1EndpointSlice>>(recording, 'endpointslices.discovery.k8s.io'),
  ({ namespace, first }) => [namespace, first.state.metadata.labels?.['kubernetes.io/service-name']],
);

// An empty slice has null for its list.
const serves = (slice?: Partial<Raw<V1EndpointSlice>>): boolean =>
  slice?.endpoints?.some(({ conditions }) => conditions?.ready ?? true) ?? false;

/** The latest time within the span, or so long before it, in which nothing was ready behind the Service. */
function emptySpan(recording: Recording, service: Service, within: Span, lag: number): Span | undefined {
  const slices = during(slicesOf(recording, service.namespace, service.name), service);
  const changes = slices.flatMap(({ sightings, gone }) => [...sightings, gone ?? []].flat().map(({ at }) => at));
  const times = [service.first.at, ...changes.filter((at) => at > service.first.at).sort((a, b) => a - b)];
  const states = times.map((at) => ({ at, isServed: slices.some((slice) => serves(versionAt(slice, at))) }));
  const spans = runsOf(states, (a, b) => a.isServed === b.isServed).flatMap(([{ at, isServed }], index, all) =>
    isServed ? [] : { since: index === 0 ? service.since : at, until: all[index + 1]?.[0].at ?? Infinity },
  );
  // An uninstall empties it just as it ends the client's problem.
  return spans.findLast(
    (span) => overlap(span, within, lag) && span.since <= Math.max(within.since, within.until - skew),
  );
}

const workloadsOf = (all: Backend[]): Ref[] => distinct(all.map(({ workload }) => workload));

const names = (all: Backend[]): string => listed(workloadsOf(all).map(({ subject }) => shortSubject(subject)));

export const portUsed = ({ spec: { ports = [] } = {} }: Raw<V1Service>, port?: number) =>
  ports.find((each) => each.port === port) ?? (port === undefined && ports.length === 1 ? ports[0] : undefined);

/** What about the Service can keep a client from getting through to that port in that time. */
export function serviceFault(recording: Recording, service: Service, span: Span, port?: number, lag = 5000): Fault {
  const version = stateAt(service, span.until) ?? service.last.state;
  const { selector, ports = [], clusterIP } = version.spec ?? {};
  const isHeadless = clusterIP === 'None';
  const used = portUsed(version, port);
  if (port !== undefined && !used && !isHeadless && ports.length > 0) {
    const message = `has no port ${port}, only ${listed(ports.map(({ port }) => String(port)))}`;
    return { reason: 'wrong-port', message, field: { key: 'ports' } };
  }
  const empty = emptySpan(recording, service, span, lag);
  const selected = selectedBy(recording, version, span);
  const declared = selected.flatMap(({ ports = [] }) => ports);
  const target = used?.targetPort ?? used?.port;
  // A port need not be declared, so a number counts only against pods that declare others.
  const isStray =
    typeof target === 'string'
      ? selected.some(({ ports }) => ports) && !declared.some(({ name }) => name === target)
      : declared.length > 0 && !declared.some(({ containerPort }) => containerPort === target);
  if (used && !isHeadless && isStray && !(empty && empty.until >= span.until)) {
    const ports = declared.map(({ name, containerPort: port }) => (name ? `${name} (${port})` : String(port)));
    const theirs = listed([...new Set(ports)]);
    // A chart's test pod has the labels of the workload that it tests.
    const servers = selected.filter(({ ports }) => declared.length === 0 || ports?.length);
    const message = `sends port ${used.port} to the targetPort ${target}, but ${names(servers)} declares ${theirs ? `only ${theirs}` : 'no port'}`;
    return { reason: 'wrong-target-port', message, field: { key: 'targetPort', value: String(target) } };
  }
  if (!empty) return undefined;
  if (selector && selected.length === 0) {
    const all = during(backendsIn(recording, service.namespace), span);
    const wanted = Object.entries(selector).map((pair) => pair.join('='));
    const message = `has no endpoints, because its selector ${wanted.join(',')} matches no pod${nearMiss(service, selector, all)}`;
    const links = linksTo('makes', [ownerOf(recording, service)], true);
    return { ...empty, reason: 'selects-no-pod', message, field: { key: 'selector' }, links };
  }
  const idle = selected.find(({ isIdle }) => isIdle);
  const idleness =
    idle &&
    `, because ${names([idle])} ${partsOf(idle.workload.subject).kind === 'daemonset' ? 'fits no node' : 'is scaled to 0 replicas'}`;
  const message = `has no endpoints${selector ? (idleness ?? '') : ', and no selector'}`;
  return { ...empty, reason: 'no-endpoints', message, links: linksTo('selects', workloadsOf(selected)) };
}

function nearMiss({ name }: Service, selector: Record<string, string>, all: Backend[]): string {
  const differing = ({ labels = {} }: Backend) => Object.keys(selector).filter((key) => labels[key] !== selector[key]);
  const likeness = (each: Backend) =>
    Object.keys(selector).length - differing(each).length + Number(partsOf(each.workload.subject).name.includes(name));
  const [nearest] = all.toSorted((a, b) => likeness(b) - likeness(a));
  if (!nearest || likeness(nearest) === 0) return '';
  const labels = differing(nearest).map((key) =>
    nearest.labels?.[key] ? `${key}=${nearest.labels[key]}` : `no label ${key}`,
  );
  return ` (${names([nearest])} has ${labels.join(', ')})`;
}

/** Those of a Service that has endpoints: one without a readiness probe may crash, or be unwell and stay in. */
export const workloadsBehind = (recording: Recording, service: Service, span: Span): Ref[] =>
  workloadsOf(selectedBy(recording, service.last.state, span));
