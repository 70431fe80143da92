import type { Fields } from '../../base/fields.ts';
import { partsOf } from '../../base/subject.ts';
import type { Digests, Facts } from './digests.ts';

// From each digest, as much of an ordinary object as it tells of.

export interface Skeleton extends Fields {
  facts: Facts;
  kind: string;
  /** Such as `deployments.apps`. */
  resource: string;
  metadata?: Fields;
}

/** What other sources said last of the same object. */
export interface Beside {
  spec?: Digests['pod-specs'];
  facts?: Facts;
  /** The kind of a custom resource, as its CRD spells it. */
  kindOf: (subject: string) => string;
}

const time = (at?: number): string | undefined => (at ? new Date(at).toISOString() : undefined);

const nameOf = (subject?: string) => subject && { namespace: partsOf(subject).namespace, name: partsOf(subject).name };

function of(kind: string, resource: string, facts: Facts, fields: Fields): Skeleton {
  const group = resource.replace(/^[^.]+\.?/, '');
  return { facts, kind, resource, apiVersion: group ? `${group}/v1` : 'v1', ...fields };
}

function pod(digest: Digests['pods'], { spec }: Beside): Skeleton {
  const { name, workload, node, phase, failure, conditions = [], containers } = digest;
  const subject = name.replace('/', '/pod/');
  // Format 1 has only the containers, which do not tell what a pod waits for, or whether it should.
  const isFormat1 = phase === undefined;
  const ready = isFormat1
    ? !containers.some(({ pull, exit, healthy, runningSince }) => pull ?? (exit && !healthy && !runningSince))
    : digest.ready;
  const hasCompleted =
    containers.length > 0 && containers.every(({ exit, healthy, runningSince }) => healthy && exit && !runningSince);
  const isJob = /^(cron)?job$/.test(partsOf(workload).kind);
  const isInit = (container: { name: string }) =>
    spec?.containers.some((each) => each.name === container.name && each.isInit) ?? false;
  const statuses = containers.map(
    ({ name, restarts, healthy, runningSince, waiting, waitingMessage, pull, exit, exitMessage }) => {
      const finishedAt = exit?.at ?? 1e12;
      const terminated = exit && {
        exitCode: exit.code,
        reason: exit.reason,
        message: exitMessage,
        finishedAt: exit.at && time(finishedAt),
        startedAt: time(finishedAt - exit.ranFor),
      };
      const state = runningSince
        ? { running: { startedAt: runningSince } }
        : waiting
          ? { waiting: { reason: waiting, message: pull?.error ?? waitingMessage } }
          : { terminated };
      return {
        name,
        image: pull?.image,
        restartCount: restarts,
        ready: healthy,
        state,
        lastState: 'terminated' in state ? {} : { terminated },
      };
    },
  );
  const probe = (text?: string) => {
    const [, path, port] = /^(?:GET (\S+) on )?port (.*)/.exec(text ?? '') ?? [];
    return port && (path ? { httpGet: { path, port } } : { tcpSocket: { port } });
  };
  const specs = (spec?.containers ?? []).map(
    ({ name, image, pullPolicy, requests, memoryLimit, ports, probes }, index) => ({
      ...{ name, image, imagePullPolicy: pullPolicy, resources: { requests, limits: { memory: memoryLimit } } },
      ports: ports?.map(({ name, port }) => ({ name, containerPort: port })),
      env: index === 0 ? spec?.hosts.map((value) => ({ name: 'HOST', value })) : undefined,
      ...{
        livenessProbe: probe(probes.Liveness),
        readinessProbe: probe(probes.Readiness),
        startupProbe: probe(probes.Startup),
      },
    }),
  );
  const isLooping = containers.some(({ waiting }) => waiting === 'CrashLoopBackOff');
  return of(
    'Pod',
    'pods',
    { ...digest, subject, owner: workload === subject ? undefined : workload },
    {
      metadata: { labels: spec?.labels },
      spec: {
        ...{
          nodeName: isFormat1 ? 'its node' : node,
          nodeSelector: spec?.nodeSelector,
          schedulerName: spec?.schedulerName,
        },
        restartPolicy: spec?.restartPolicy ?? (isLooping ? 'Always' : 'OnFailure'),
        volumes: spec?.claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
        initContainers: specs.filter(isInit),
        containers: specs.filter((each) => !isInit(each)),
      },
      status: {
        phase: phase ?? (hasCompleted || (isJob && ready) ? 'Succeeded' : 'Running'),
        ...failure,
        conditions: ready ? [...conditions, { type: 'Ready', status: 'True' }] : conditions,
        initContainerStatuses: statuses.filter(isInit),
        containerStatuses: statuses.filter((each) => !isInit(each)),
      },
    },
  );
}

/** The digest has a sentence where the status had numbers. */
const workload =
  (kind: string) =>
  (digest: Digests['deployments']): Skeleton => {
    const { labels, wanted, lack = '', conditions } = digest;
    const count = (pattern: RegExp, otherwise: number) => Number(pattern.exec(lack)?.[1] ?? otherwise);
    const [available, updated] = [
      count(/(\d+) of \d+ pods available/, wanted),
      count(/(\d+) of \d+ pods up to date/, wanted),
    ];
    return of(kind, `${kind.toLowerCase()}s.apps`, digest, {
      metadata: { generation: 1 },
      spec: { replicas: wanted, paused: lack.startsWith('is paused'), template: { metadata: { labels } } },
      status: {
        observedGeneration: lack.includes('seen by its controller') ? 0 : 1,
        conditions,
        ...(kind === 'DaemonSet'
          ? { desiredNumberScheduled: wanted, numberAvailable: available, updatedNumberScheduled: updated }
          : { availableReplicas: available, updatedReplicas: updated, replicas: updated + count(/(\d+) old pod/, 0) }),
      },
    });
  };

const job = (digest: Digests['deployments']): Skeleton =>
  of('Job', 'jobs.batch', digest, {
    spec: {
      completions: digest.wanted,
      suspend: digest.lack === 'is suspended',
      template: { metadata: { labels: digest.labels } },
    },
    status: { conditions: digest.lack ? digest.conditions : [{ type: 'Complete', status: 'True' }] },
  });

const storage =
  (kind: string) =>
  (digest: Digests['claims']): Skeleton => {
    const [storage, ...accessModes] = digest.size.split(' ');
    const size = kind === 'PersistentVolume' ? { capacity: { storage } } : { resources: { requests: { storage } } };
    return of(kind, `${kind.toLowerCase()}s`, digest, {
      spec: { storageClassName: digest.storageClass, accessModes, ...size },
      status: { phase: digest.phase },
    });
  };

const webhooks =
  (kind: string) =>
  (digest: Digests['mutatingwebhookconfigurations']): Skeleton =>
    of(kind, `${kind.toLowerCase()}s.admissionregistration.k8s.io`, digest, {
      webhooks: digest.webhooks.map(({ name, backend, port, hasCa }) => ({
        name,
        clientConfig: {
          service: backend && { ...nameOf(backend), port },
          caBundle: hasCa ? btoa('not recorded') : undefined,
        },
      })),
    });

function event(
  { subject, uid, container, reason, message, isWarning, count, lastAt }: Digests['events'],
  kind: string,
): Skeleton {
  const involvedObject = { ...nameOf(subject), kind, uid, fieldPath: container && `spec.containers{${container}}` };
  const facts = { subject: subject.replace(/[^/]+(?=\/[^/]*$)/, 'event') };
  return of('Event', 'events', facts, {
    involvedObject,
    reason,
    message,
    count,
    type: isWarning ? 'Warning' : 'Normal',
    lastTimestamp: time(lastAt),
  });
}

export const helmReleases = 'helmreleases.helm.toolkit.fluxcd.io';

function helmRelease(digest: Digests['helmreleases'], { facts }: Beside): Skeleton {
  const { name, deleting, installStrategy, upgradeStrategy, upgradeRemediation, installing, malformed } = digest;
  const conditions = digest.conditions.map(({ since, cause, ...condition }) => ({
    ...condition,
    lastTransitionTime: since,
    message: installing && condition.type === 'Ready' ? "Running 'install' action" : cause,
  }));
  const history = digest.history.map(({ release, ...rest }) => ({
    namespace: release.split('/')[0],
    name: release.split('/')[1],
    ...rest,
  }));
  return of(
    'HelmRelease',
    helmReleases,
    { ...facts, subject: name.replace('/', '/helmrelease/'), deleting },
    {
      spec: {
        suspend: digest.suspended,
        install: { strategy: { name: installStrategy } },
        upgrade: { strategy: { name: upgradeStrategy }, remediation: { strategy: upgradeRemediation } },
      },
      status: {
        conditions: malformed ?? conditions,
        history,
        lastAttemptedReleaseAction: digest.lastAction,
        installFailures: digest.failures,
      },
    },
  );
}

type Builder<Name extends keyof Digests> = (digest: Digests[Name], beside: Beside) => Skeleton;
const builder = <Name extends keyof Digests>(_: Name, build: Builder<Name>) =>
  build as (digest: never, beside: Beside) => Skeleton;

/** By the name of the old source. */
export const skeletons: Record<string, (digest: never, beside: Beside) => Skeleton> = {
  pods: pod,
  deployments: workload('Deployment'),
  daemonsets: workload('DaemonSet'),
  statefulsets: workload('StatefulSet'),
  jobs: job,
  claims: storage('PersistentVolumeClaim'),
  volumes: storage('PersistentVolume'),
  mutatingwebhookconfigurations: webhooks('MutatingWebhookConfiguration'),
  validatingwebhookconfigurations: webhooks('ValidatingWebhookConfiguration'),
  helmreleases: helmRelease,
  events: builder('events', (digest, { kindOf }) => event(digest, kindOf(digest.subject))),
  'helmrelease-events': builder('helmrelease-events', ({ name, remediation, cause = '', time, ...rest }) => {
    const message = remediation ? `uninstall remediation: ${cause}` : cause;
    const subject = name.replace('/', '/helmrelease/');
    return event(
      { ...rest, subject, message, isWarning: rest.reason.endsWith('Failed'), lastAt: Date.parse(time ?? '') },
      'HelmRelease',
    );
  }),
  nodes: builder('nodes', (digest) =>
    of('Node', 'nodes', digest, { status: { conditions: digest.conditions, images: [{ names: digest.names }] } }),
  ),
  namespaces: builder('namespaces', (digest) =>
    of('Namespace', 'namespaces', digest, { status: { conditions: digest.conditions } }),
  ),
  apiservices: builder('apiservices', (digest) =>
    of('APIService', 'apiservices.apiregistration.k8s.io', digest, {
      spec: { service: nameOf(digest.backend) },
      status: { conditions: [digest.unavailable ?? { type: 'Available', status: 'True' }] },
    }),
  ),
  services: builder('services', ({ selector, address, aliasOf, ports, awaitsAddress, ...facts }) =>
    of('Service', 'services', facts, {
      spec: {
        ...{ selector, clusterIP: address, externalName: aliasOf, type: awaitsAddress && 'LoadBalancer' },
        ports: ports.map(({ port, target }) => ({ port, targetPort: target })),
      },
    }),
  ),
  endpoints: builder('endpoints', ({ subject, ready }) =>
    of(
      'EndpointSlice',
      'endpointslices.discovery.k8s.io',
      { subject },
      {
        metadata: { labels: { 'kubernetes.io/service-name': partsOf(subject).name } },
        endpoints: Array.from({ length: Math.min(ready, 1000) }, () => ({ conditions: { ready: true } })),
      },
    ),
  ),
  'storage-classes': builder('storage-classes', ({ name, provisioner, waitsForPod }) =>
    of(
      'StorageClass',
      'storageclasses.storage.k8s.io',
      { subject: `storageclass/${name}` },
      {
        provisioner,
        volumeBindingMode: waitsForPod ? 'WaitForFirstConsumer' : 'Immediate',
      },
    ),
  ),
  crds: builder('crds', ({ group, kind, resource, declaresConditions, hasStatus, converter, conditions, ...facts }) => {
    const properties = { status: hasStatus && { properties: declaresConditions ? { conditions: {} } : {} } };
    return of('CustomResourceDefinition', 'customresourcedefinitions.apiextensions.k8s.io', facts, {
      spec: {
        group,
        names: { kind, plural: resource },
        versions: [{ name: 'v1', served: true, schema: { openAPIV3Schema: { properties } } }],
        conversion: { webhook: { clientConfig: { service: nameOf(converter) } } },
      },
      status: { conditions },
    });
  }),
  'custom-resources': builder(
    'custom-resources',
    ({ group, resource, conditions, phase, hasStatus, isStale, isStatic, finalizers, ...facts }, { kindOf }) =>
      of(kindOf(facts.subject), `${resource}.${group}`, facts, {
        metadata: { generation: isStale ? 2 : 1, finalizers },
        // Only for a HelmRepository does the spec decide that it gets no status.
        spec: isStatic && { type: 'oci' },
        status: hasStatus ? { conditions, phase, observedGeneration: 1 } : undefined,
      }),
  ),
  'helm-releases': builder('helm-releases', ({ subject, createdAt, revision, status }) => {
    const { namespace, name } = partsOf(subject);
    const facts = { subject: `${namespace}/secret/sh.helm.release.v1.${name}.v${revision}`, createdAt };
    return of('Secret', 'helm-records', facts, { metadata: { labels: { name, status, version: String(revision) } } });
  }),
};

/** The metadata that the facts were taken from. */
export function metadataOf({ facts, metadata }: Skeleton, at: number): Fields {
  const { subject, release, installer, hook, expected, createdAt, deleting } = facts;
  const flux = installer && `${partsOf(installer).kind === 'helmrelease' ? 'helm' : 'kustomize'}.toolkit.fluxcd.io`;
  return {
    ...nameOf(subject),
    ...metadata,
    creationTimestamp: time(createdAt),
    deletionTimestamp: deleting && time(at),
    labels: {
      ...(metadata?.labels as Fields | undefined),
      ...(expected && { 'kindguard/expected': 'true' }),
      ...(flux && { [`${flux}/namespace`]: partsOf(installer).namespace, [`${flux}/name`]: partsOf(installer).name }),
    },
    annotations: {
      'helm.sh/hook': hook,
      ...(release && {
        'meta.helm.sh/release-namespace': partsOf(release).namespace,
        'meta.helm.sh/release-name': partsOf(release).name,
      }),
    },
  };
}
