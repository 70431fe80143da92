import { stringify } from 'yaml';
import { poll } from '../../src/base/poll.ts';
import type { TestCluster } from './cluster-handle.ts';
import { testImages } from './environment.ts';

/** An object that stays unready until it is released. Each is named `gated`. */
export interface GatedObject {
  kind: string;
  manifests: (namespace: string) => object[];
  release: (cluster: TestCluster, namespace: string) => Promise<unknown>;
  /** For `kubectl wait --for`. */
  readyWhen: string;
}

const metadata = { name: 'gated' };
const labels = { app: 'gated' };
const container = (...command: string[]) => ({ name: 'main', image: testImages.busybox, command });

const workload = (kind: string): GatedObject => ({
  kind: kind.toLowerCase(),
  manifests: () => [
    {
      apiVersion: 'apps/v1',
      kind,
      metadata,
      spec: {
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: {
            terminationGracePeriodSeconds: 0,
            containers: [
              {
                ...container('sleep', '3600'),
                readinessProbe: { exec: { command: ['cat', '/tmp/go'] }, periodSeconds: 1 },
              },
            ],
          },
        },
      },
    },
  ],
  async release({ kubectl }, namespace) {
    const inNamespace = `--namespace=${namespace}`;
    await kubectl(['wait', 'pod', '--all', inNamespace, '--for=jsonpath={.status.phase}=Running', '--timeout=90s']);
    await kubectl(['exec', `${kind.toLowerCase()}/gated`, inNamespace, '--', 'touch', '/tmp/go']);
  },
  readyWhen: 'jsonpath={.status.availableReplicas}=1',
});

const patch =
  (kind: string, change: object, ...flags: string[]): GatedObject['release'] =>
  ({ kubectl }, namespace) =>
    kubectl([
      'patch',
      kind,
      'gated',
      `--namespace=${namespace}`,
      '--type=merge',
      `--patch=${JSON.stringify(change)}`,
      ...flags,
    ]);

const volume = (namespace: string) => ({ storageClassName: namespace, accessModes: ['ReadWriteOnce'] });

export const gatedObjects: GatedObject[] = [
  workload('Deployment'),
  workload('StatefulSet'),
  {
    kind: 'job',
    manifests: () => [
      {
        apiVersion: 'batch/v1',
        kind: 'Job',
        metadata,
        spec: { suspend: true, template: { spec: { restartPolicy: 'Never', containers: [container('sleep', '2')] } } },
      },
    ],
    release: patch('job', { spec: { suspend: false } }),
    readyWhen: 'condition=Complete',
  },
  {
    kind: 'persistentvolumeclaim',
    manifests: (namespace) => [
      {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata,
        spec: { ...volume(namespace), resources: { requests: { storage: '1Mi' } } },
      },
    ],
    release: (cluster, namespace) =>
      applyIn(cluster, namespace, {
        apiVersion: 'v1',
        kind: 'PersistentVolume',
        metadata: { name: namespace },
        spec: { ...volume(namespace), capacity: { storage: '1Mi' }, hostPath: { path: '/tmp/gated' } },
      }),
    readyWhen: 'jsonpath={.status.phase}=Bound',
  },
  {
    kind: 'gate',
    manifests: () => [{ apiVersion: 'wait.example.com/v1', kind: 'Gate', metadata }],
    release: patch('gate', { status: { conditions: [{ type: 'Ready', status: 'True' }] } }, '--subresource=status'),
    readyWhen: 'condition=Ready',
  },
];

const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** With `declaresConditions`, its schema has `status.conditions`. */
export function definitionOf(kind: string, group: string, declaresConditions: boolean): object {
  const plural = `${kind.toLowerCase()}s`;
  const status = declaresConditions
    ? { ...anything, properties: { conditions: { type: 'array', items: anything } } }
    : anything;
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: anything, status } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }],
    },
  };
}

export async function defineGates(cluster: TestCluster): Promise<void> {
  const definitions = [definitionOf('Gate', 'wait.example.com', true), definitionOf('Note', 'wait.example.com', false)];
  await applyIn(cluster, 'default', ...definitions);
  await untilEstablished(cluster, 'gates.wait.example.com', 'notes.wait.example.com');
}

/** `kubectl wait` fails at once on a CRD whose conditions are still null. */
export const untilEstablished = ({ kubectl }: TestCluster, ...crds: string[]): Promise<string> =>
  poll({ within: 120_000, signal: new AbortController().signal }, () =>
    kubectl(['wait', 'crd', ...crds, '--for=condition=Established']),
  );

export const applyIn = ({ kubectl }: TestCluster, namespace: string, ...objects: object[]): Promise<string> =>
  kubectl(
    ['apply', `--namespace=${namespace}`, '--filename=-'],
    objects.map((each) => stringify(each, { aliasDuplicateObjects: false })).join('---\n'),
  );
