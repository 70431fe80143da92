import type { Fields } from '../../base/fields.ts';
import { partsOf } from '../../base/subject.ts';
import { expectedLabel } from '../../kube/objects.ts';
import type { Digests, Facts } from './digests.ts';

// From each digest, as much of an ordinary object as it tells of.

export interface Skeleton extends Fields {
  /** Those that the digest lacks, or has in another form. */
  facts?: Partial<Facts>;
  metadata?: Fields;
}

/** What other sources said last of the same object. */
interface Beside {
  /** When the digest was noted. */
  at: number;
  spec?: Digests['pod-specs'];
  facts?: Facts;
  /** The kind of a custom resource, as its CRD spells it. */
  kindOf: (subject: string) => string;
}

const time = (at?: number): string | undefined => (at ? new Date(at).toISOString() : undefined);

const nameOf = (subject?: string) => subject && { namespace: partsOf(subject).namespace, name: partsOf(subject).name };

function containerStatus(container: Digests['pods']['containers'][number], at: number) {
  const { name, restarts, healthy, runningSince, waiting, waitingMessage, pull, exit, exitMessage } = container;
  // Format 1 has only how long a run took.
  const times = exit && { startedAt: time((exit.at ?? at) - exit.ranFor), finishedAt: time(exit.at ?? at) };
  const ended = { terminated: exit && { exitCode: exit.code, reason: exit.reason, message: exitMessage, ...times } };
  const idle = waiting ? { waiting: { reason: waiting, message: pull?.error ?? waitingMessage } } : ended;
  const state = runningSince ? { running: { startedAt: runningSince } } : idle;
  return { name, image: pull?.image, restartCount: restarts, ready: healthy, state, lastState: ended };
}

function probe(text = '') {
  const [, path, port] = /^(?:GET (\S+) on )?port (.*)/.exec(text) ?? [];
  return port && (path ? { httpGet: { path, port } } : { tcpSocket: { port } });
}

function pod(digest: Digests['pods'], { spec, at }: Beside): Skeleton {
  const { name, workload, node, phase, failure, conditions = [], containers } = digest;
  const subject = name.replace('/', '/pod/');
  // Format 1 has only the containers, which do not tell what a pod waits for, or whether it should.
  const ready = phase
    ? digest.ready
    : !containers.some(({ pull, exit, healthy, runningSince }) => pull ?? (exit && !healthy && !runningSince));
  const isJob = /^(cron)?job$/.test(partsOf(workload).kind);
  const isInit = ({ name }: { name: string }) => spec?.containers.some((each) => each.name === name && each.isInit);
  const statuses = containers.map((each) => containerStatus(each, at));
  const specs = (spec?.containers ?? []).map(({ pullPolicy, requests, memoryLimit, ports, probes, name, image }) => ({
    name,
    image,
    imagePullPolicy: pullPolicy,
    resources: { requests, limits: { memory: memoryLimit } },
    ports: ports?.map(({ name, port }) => ({ name, containerPort: port })),
    env: spec?.hosts.map((value) => ({ name: 'HOST', value })),
    ...Object.fromEntries(Object.entries(probes).map(([sort, text]) => [`${sort.toLowerCase()}Probe`, probe(text)])),
  }));
  const isLooping = containers.some(({ waiting }) => waiting === 'CrashLoopBackOff');
  return {
    facts: { subject, owner: workload === subject ? undefined : workload },
    metadata: { labels: spec?.labels },
    spec: {
      nodeName: phase ? node : 'its node',
      nodeSelector: spec?.nodeSelector,
      schedulerName: spec?.schedulerName,
      restartPolicy: spec?.restartPolicy ?? (isLooping ? 'Always' : 'OnFailure'),
      volumes: spec?.claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
      initContainers: specs.filter(isInit),
      containers: specs.filter((each) => !isInit(each)),
    },
    status: {
      phase: phase ?? (isJob && ready ? 'Succeeded' : 'Running'),
      ...failure,
      conditions: ready ? [...conditions, { type: 'Ready', status: 'True' }] : conditions,
      initContainerStatuses: statuses.filter(isInit),
      containerStatuses: statuses.filter((each) => !isInit(each)),
    },
  };
}

/** The digest has a sentence where the status had numbers. */
function workload({ subject, labels, wanted, lack = '', conditions }: Digests['deployments']): Skeleton {
  const count = (pattern: RegExp, otherwise: number) => Number(pattern.exec(lack)?.[1] ?? otherwise);
  const available = count(/(\d+) of \d+ pods available/, wanted);
  const updated = count(/(\d+) of \d+ pods up to date/, wanted);
  const counts =
    partsOf(subject).kind === 'daemonset'
      ? { desiredNumberScheduled: wanted, numberAvailable: available, updatedNumberScheduled: updated }
      : { availableReplicas: available, updatedReplicas: updated, replicas: updated + count(/(\d+) old pod/, 0) };
  return {
    metadata: { generation: 1 },
    spec: { replicas: wanted, paused: lack.startsWith('is paused'), template: { metadata: { labels } } },
    status: { observedGeneration: lack.includes('seen by its controller') ? 0 : 1, conditions, ...counts },
  };
}

const job = ({ wanted, lack, labels, conditions }: Digests['deployments']): Skeleton => ({
  spec: { completions: wanted, suspend: lack === 'is suspended', template: { metadata: { labels } } },
  status: { conditions: lack ? conditions : [{ type: 'Complete', status: 'True' }] },
});

function storage({ subject, size, storageClass, phase }: Digests['claims']): Skeleton {
  const [storage, ...accessModes] = size.split(' ');
  const amount = partsOf(subject).namespace ? { resources: { requests: { storage } } } : { capacity: { storage } };
  return { spec: { storageClassName: storageClass, accessModes, ...amount }, status: { phase } };
}

const webhooks = (digest: Digests['mutatingwebhookconfigurations']): Skeleton => ({
  webhooks: digest.webhooks.map(({ name, backend, port, hasCa }) => ({
    name,
    clientConfig: { service: backend && { ...nameOf(backend), port }, caBundle: hasCa ? btoa('not kept') : undefined },
  })),
});

function event(digest: Digests['events'], { kindOf }: Beside): Skeleton {
  const { subject, uid, container, reason, message, isWarning, count, lastAt } = digest;
  const fieldPath = container && `spec.containers{${container}}`;
  const involvedObject = { ...nameOf(subject), kind: kindOf(subject), uid, fieldPath };
  const type = isWarning ? 'Warning' : 'Normal';
  return { facts: { subject }, involvedObject, reason, message, count, type, lastTimestamp: time(lastAt) };
}

function releaseEvent(digest: Digests['helmrelease-events'], beside: Beside): Skeleton {
  const { name, reason, remediation, cause = '', time = '' } = digest;
  const message = remediation ? `uninstall remediation: ${cause}` : cause;
  const subject = name.replace('/', '/helmrelease/');
  const isWarning = reason.endsWith('Failed');
  return event({ ...digest, subject, message, isWarning, lastAt: Date.parse(time) }, beside);
}

function helmRelease(digest: Digests['helmreleases'], { facts }: Beside): Skeleton {
  const { name, deleting, upgradeStrategy, upgradeRemediation, installing, lastAction, failures } = digest;
  const conditions = digest.conditions.map(({ since, cause, ...condition }) => ({
    ...condition,
    lastTransitionTime: since,
    message: installing && condition.type === 'Ready' ? "Running 'install' action" : cause,
  }));
  const history = digest.history.map(({ release, ...rest }) => ({ ...nameOf(release.replace('/', '//')), ...rest }));
  const actions = { history, lastAttemptedReleaseAction: lastAction, installFailures: failures };
  return {
    facts: { ...facts, subject: name.replace('/', '/helmrelease/'), deleting },
    spec: {
      suspend: digest.suspended,
      install: { strategy: { name: digest.installStrategy } },
      upgrade: { strategy: { name: upgradeStrategy }, remediation: { strategy: upgradeRemediation } },
    },
    status: { conditions: digest.malformed ?? conditions, ...actions },
  };
}

const node = ({ conditions, names }: Digests['nodes']): Skeleton => ({ status: { conditions, images: [{ names }] } });

const apiService = ({ backend, unavailable }: Digests['apiservices']): Skeleton => ({
  spec: { service: nameOf(backend) },
  status: { conditions: [unavailable ?? { type: 'Available', status: 'True' }] },
});

function service({ selector, address, aliasOf, awaitsAddress, ...digest }: Digests['services']): Skeleton {
  const ports = digest.ports.map(({ port, target }) => ({ port, targetPort: target }));
  const type = awaitsAddress && 'LoadBalancer';
  return { spec: { selector, clusterIP: address, externalName: aliasOf, type, ports } };
}

const endpointSlice = ({ subject, ready }: Digests['endpoints']): Skeleton => ({
  metadata: { labels: { 'kubernetes.io/service-name': partsOf(subject).name } },
  endpoints: Array.from({ length: Math.min(ready, 1000) }, () => ({ conditions: { ready: true } })),
});

const storageClass = ({ name, provisioner, waitsForPod }: Digests['storage-classes']): Skeleton => ({
  facts: { subject: `storageclass/${name}` },
  provisioner,
  volumeBindingMode: waitsForPod ? 'WaitForFirstConsumer' : 'Immediate',
});

function definition(digest: Digests['crds']): Skeleton {
  const { group, kind, resource, declaresConditions, hasStatus, converter, conditions } = digest;
  const properties = { status: hasStatus && { properties: declaresConditions ? { conditions: {} } : {} } };
  const versions = [{ name: 'v1', served: true, schema: { openAPIV3Schema: { properties } } }];
  const conversion = { webhook: { clientConfig: { service: nameOf(converter) } } };
  return { spec: { group, names: { kind, plural: resource }, versions, conversion }, status: { conditions } };
}

const customResource = ({ conditions, phase, finalizers, ...digest }: Digests['custom-resources']): Skeleton => ({
  metadata: { generation: digest.isStale ? 2 : 1, finalizers },
  // Only for a HelmRepository does the spec decide that it gets no status.
  spec: digest.isStatic && { type: 'oci' },
  status: digest.hasStatus ? { conditions, phase, observedGeneration: 1 } : undefined,
});

function helmRecord({ subject, revision, status }: Digests['helm-releases']): Skeleton {
  const { namespace, name } = partsOf(subject);
  const facts = { subject: `${namespace}/secret/sh.helm.release.v1.${name}.v${revision}` };
  return { facts, metadata: { labels: { name, status, version: String(revision) } } };
}

type Successor = [kind: string, resource: string, build: (digest: never, beside: Beside) => Skeleton];

const successor = (kind: string, group: string, build: Successor[2]): Successor => {
  const plural = `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;
  return [kind, group ? `${plural}.${group}` : plural, build];
};

const admission = 'admissionregistration.k8s.io';

/** By the name of the old source. */
export const successors: Record<string, Successor> = {
  pods: successor('Pod', '', pod),
  deployments: successor('Deployment', 'apps', workload),
  daemonsets: successor('DaemonSet', 'apps', workload),
  statefulsets: successor('StatefulSet', 'apps', workload),
  jobs: successor('Job', 'batch', job),
  claims: successor('PersistentVolumeClaim', '', storage),
  volumes: successor('PersistentVolume', '', storage),
  'storage-classes': successor('StorageClass', 'storage.k8s.io', storageClass),
  mutatingwebhookconfigurations: successor('MutatingWebhookConfiguration', admission, webhooks),
  validatingwebhookconfigurations: successor('ValidatingWebhookConfiguration', admission, webhooks),
  helmreleases: successor('HelmRelease', 'helm.toolkit.fluxcd.io', helmRelease),
  events: successor('Event', '', event),
  'helmrelease-events': successor('Event', '', releaseEvent),
  nodes: successor('Node', '', node),
  namespaces: successor('Namespace', '', ({ conditions }: Digests['namespaces']) => ({ status: { conditions } })),
  apiservices: successor('APIService', 'apiregistration.k8s.io', apiService),
  services: successor('Service', '', service),
  endpoints: successor('EndpointSlice', 'discovery.k8s.io', endpointSlice),
  crds: successor('CustomResourceDefinition', 'apiextensions.k8s.io', definition),
  // Each digest names its own kind.
  'custom-resources': ['', 'custom resources', customResource],
  'helm-releases': ['Secret', 'helm-records', helmRecord],
};

/** The metadata that the facts were taken from. */
export function metadataOf(facts: Facts, metadata: Fields | undefined, deletedAt: number): Fields {
  const { subject, release, installer, hook, expected, createdAt, deleting } = facts;
  const flux = installer && `${partsOf(installer).kind === 'helmrelease' ? 'helm' : 'kustomize'}.toolkit.fluxcd.io`;
  const naming = (prefix: string, subject?: string) =>
    subject && { [`${prefix}namespace`]: partsOf(subject).namespace, [`${prefix}name`]: partsOf(subject).name };
  const labels = { ...(metadata?.labels as Fields | undefined), [expectedLabel]: expected ? 'true' : undefined };
  return {
    ...nameOf(subject),
    ...metadata,
    creationTimestamp: time(createdAt),
    deletionTimestamp: deleting && time(deletedAt),
    labels: { ...labels, ...naming(`${flux}/`, installer) },
    annotations: { 'helm.sh/hook': hook, ...naming('meta.helm.sh/release-', release) },
  };
}
