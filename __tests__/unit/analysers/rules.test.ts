// What the recorded jobs do not have: each rule here gives a wrong or a poorer answer when it is left out.
import { expect, test } from '@jest/globals';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import {
  backingOff,
  causesIn,
  changed,
  ended,
  gone,
  helmRecord,
  logged,
  object,
  ownedBy,
  pod,
  recordingOf,
  requested,
  running,
  seen,
  time,
  waiting,
  type Made,
} from '../../support/cause-recordings.ts';

const deleting = (made: Made, second: number, ...finalizers: string[]) =>
  seen(second, changed(made, { metadata: { deletionTimestamp: time(second), finalizers } }));

const warning = (second: number, { kind, metadata }: Made, reason: string, message: string, fieldPath?: string) =>
  seen(
    second,
    object('Event', `shop/${reason}`, {
      type: 'Warning',
      reason,
      message,
      involvedObject: { kind, ...metadata, fieldPath },
    }),
  );

const withStatus = (made: Made, status: object) =>
  changed(made, { status: { ...(made as { status?: object }).status, ...status } });
const condition = (type: string, status: string, reason?: string, message?: string) => ({
  conditions: [{ type, status, reason, message }],
});

const web = pod('shop/web', backingOff, { uid: 'pod-1' });
const unready = pod('shop/web', running(0, false));
const crashSaying = (line: string) => [seen(1, web), logged(1, web, line)];

const node = object('Node', 'worker');
const claim = object('PersistentVolumeClaim', 'shop/data', {
  spec: { storageClassName: 'late' },
  status: { phase: 'Bound' },
});
const mounting = changed(pod('shop/db'), {
  spec: { containers: [], volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'data' } }] },
});
const job = object('Job.batch', 'shop/seed', { spec: { template: {} } });
const ofJob = (container: object) => pod('shop/seed-1', container, ownedBy(job));
const set = object('StatefulSet.apps', 'shop/db', { spec: { replicas: 1, template: {} }, status: {} });
const widget = object('Widget.example.com', 'shop/a');
const definition = object('CustomResourceDefinition.apiextensions.k8s.io', 'widgets.example.com', {
  spec: { versions: [] },
});

/** A Service that selects the workload of that pod. */
function served(path: string, backend: Made, targetPort = 80, isReady = true) {
  const [namespace, name] = path.split('/');
  const labels = { 'kubernetes.io/service-name': name };
  return [
    seen(0, object('Service', path, { spec: { selector: { app: name }, ports: [{ port: 80, targetPort }] } })),
    seen(
      0,
      object('EndpointSlice.discovery.k8s.io', path, {
        metadata: { labels },
        endpoints: [{ conditions: { ready: isReady } }],
      }),
    ),
    seen(0, changed(backend, { metadata: { namespace, labels: { app: name } } })),
  ];
}
const api = changed(pod('shop/api'), { spec: { containers: [{ name: 'main', ports: [{ containerPort: 8080 }] }] } });

const refusals = (message: string) =>
  requested(
    ...[1, 30, 60, 90, 115].map((at) => ({
      at,
      verb: 'list',
      resource: 'secrets',
      code: 403,
      decision: 'forbid' as const,
      message,
    })),
  );

test.each<[string, SourceEntry[], RegExp]>([
  [
    'a node that went silent, before that showed',
    [
      seen(0, withStatus(node, condition('Ready', 'True'))),
      seen(10, unready),
      seen(75, withStatus(node, condition('Ready', 'Unknown'))),
    ],
    /^node\/worker: .* > shop\/pod\/web$/,
  ],
  [
    'an aggregated API that holds up a namespace',
    [
      seen(
        0,
        object('APIService.apiregistration.k8s.io', 'v1.metrics.example.com', {
          spec: { service: { namespace: 'a', name: 'b' } },
          status: condition('Available', 'False', 'Down'),
        }),
      ),
      deleting(
        object('Namespace', 'shop', {
          status: condition('NamespaceDeletionDiscoveryFailure', 'True', 'Failed', 'metrics.example.com/v1: stale'),
        }),
        5,
      ),
    ],
    /apiservice\/v1.metrics.example.com,namespace\/shop$/,
  ],
  [
    'a refusal that keeps a cache from syncing',
    [...crashSaying('FATAL timed out waiting for cache to be synced'), ...refusals('no')],
    /forbidden to list secrets/,
  ],
  [
    'a refusal that a program tells in its own words',
    [...crashSaying('FATAL reading Secret: 403'), ...refusals('not this user')],
    /forbidden to list secrets/,
  ],
  [
    'a pod that does not stop',
    [seen(0, pod('shop/web')), deleting(pod('shop/web'), 5)],
    /stuck terminating: container main has not stopped/,
  ],
  [
    'a claim that a pod still uses',
    [seen(0, mounting), deleting(claim, 5, 'kubernetes.io/pvc-protection')],
    /It is still used by pod\/db/,
  ],
  [
    'an object that holds up its CRD',
    [deleting(definition, 5, 'cleanup'), deleting(widget, 6, 'a/b')],
    /^shop\/widget\/a: .* > customresourcedefinition/,
  ],
  [
    'an object that holds up its owner',
    [
      deleting(widget, 5, 'foregroundDeletion'),
      deleting(object('Secret', 'shop/a', { metadata: ownedBy(widget) }), 6, 'a/b'),
    ],
    /^shop\/secret\/a: .* > shop\/widget\/a$/,
  ],
  [
    'a request of Helm that was refused',
    [
      seen(1, helmRecord('shop/web', 'pending-install')),
      ...requested({ at: 2, pod: '', user: 'admin', agent: 'Helm/3', name: 'a', code: 422, message: 'too long' }),
      seen(3, helmRecord('shop/web', 'failed')),
    ],
    /^shop\/configmap\/a: .*too long.* > shop\/release\/web$/,
  ],
  [
    'a DNS server that is down',
    [
      ...served('kube-system/kube-dns', pod('kube-system/dns', backingOff), 80, false),
      ...crashSaying('FATAL Temporary failure in name resolution'),
    ],
    /^kube-system\/pod\/dns: .*shop\/pod\/web$/,
  ],
  [
    'a port that refuses, and that the pod does not declare',
    [...served('shop/api', api), ...crashSaying('FATAL api:80: connection refused')],
    /^shop\/service\/api: .*targetPort 80/,
  ],
  [
    'not such a port where nothing says that it refused',
    [...served('shop/api', api), ...crashSaying('FATAL api:80 gave bad data')],
    /^shop\/pod\/web/,
  ],
  [
    'not a wrong port where the server answered',
    [...served('shop/api', api), ...crashSaying('FATAL api:443: x509: unknown authority')],
    /^shop\/pod\/web/,
  ],
  [
    'not a Service that is asked for in another cluster domain',
    crashSaying('FATAL lookup api.shop.svc.corp.example: no such host'),
    /^shop\/pod\/web/,
  ],
  [
    'not a refusal of pods that have since been let in',
    [
      seen(0, set),
      warning(1, set, 'FailedCreate', 'exceeded quota'),
      seen(10, pod('shop/db-0', backingOff, ownedBy(set))),
    ],
    /^shop\/statefulset\/db: it crashed/,
  ],
  [
    "a Job's deadline, and not the pod that it ended",
    [
      seen(0, job),
      seen(1, ofJob(running())),
      gone(60, ofJob(running())),
      seen(60, withStatus(job, condition('Failed', 'True', 'DeadlineExceeded', 'too long'))),
    ],
    /it has failed with DeadlineExceeded/,
  ],
  [
    "a container that outlives its Job's work",
    [
      seen(
        1,
        changed(ofJob({}), {
          spec: { nodeName: 'worker', restartPolicy: 'Never', containers: [] },
          status: {
            containerStatuses: [
              { name: 'main', restartCount: 0, state: ended(0) },
              { name: 'proxy', restartCount: 0, ...running() },
            ],
          },
        }),
      ),
    ],
    /container proxy is still running, and main has ended/,
  ],
  [
    'a probe, long after a crash at the start',
    [
      seen(1, pod('shop/web', backingOff)),
      seen(5, pod('shop/web', { ...running(5, false), restartCount: 2, lastState: ended(3) })),
    ],
    /its readiness probe has not passed/,
  ],
  [
    'a postStart hook',
    [seen(1, web), warning(1, web, 'FailedPostStartHook', 'failed', 'spec.containers{main}')],
    /its postStart hook failed/,
  ],
  [
    'a readiness gate',
    [
      seen(
        1,
        withStatus(pod('shop/web'), condition('Ready', 'False', 'ReadinessGatesNotReady', 'the gate a/b is closed')),
      ),
    ],
    /is not ready: the gate a\/b is closed/,
  ],
  [
    'why a pull failed, though an older kubelet only says that it backs off',
    [
      seen(1, pod('shop/web', waiting('ErrImagePull', 'no such tag'))),
      seen(5, pod('shop/web', waiting('ImagePullBackOff', 'Back-off pulling image'))),
    ],
    /cannot pull web:1: no such tag/,
  ],
  [
    'a claim that is not provisioned once its pod has come',
    [
      seen(
        0,
        object('StorageClass.storage.k8s.io', 'late', {
          provisioner: 'example.com/disk',
          volumeBindingMode: 'WaitForFirstConsumer',
        }),
      ),
      seen(0, withStatus(claim, { phase: 'Pending' })),
      seen(1, changed(mounting, { status: condition('PodScheduled', 'False', 'Error', 'binding volumes: timed out') })),
    ],
    /^shop\/persistentvolumeclaim\/data: .*example.com\/disk has not provisioned.* > shop\/pod\/db$/,
  ],
])('the one cause is %s', (_, entries, cause) => {
  const told = causesIn(recordingOf(120, entries))
    .filter(({ isBlamed }) => isBlamed)
    .map(({ subject, message, victims }) => `${subject}: ${message} > ${victims.map((each) => each.subject).join()}`);
  expect(told).toEqual([expect.stringMatching(cause)]);
});

test("a CronJob's failed run is no cause once a later one has succeeded", () => {
  const run = (name: string, status: object) =>
    object('Job.batch', `shop/${name}`, {
      metadata: ownedBy(object('CronJob.batch', 'shop/sync')),
      spec: { template: {} },
      status,
    });
  const later = run('sync-2', condition('Complete', 'True'));
  const done = pod('shop/sync-2-a', { state: ended(0, 'Completed') }, ownedBy(later), 'Succeeded');
  const failed = seen(5, run('sync-1', condition('Failed', 'True', 'DeadlineExceeded')));
  expect(causesIn(recordingOf(120, failed))).toMatchObject([{ subject: 'shop/cronjob/sync' }]);
  expect(causesIn(recordingOf(120, failed, seen(60, later), seen(60, done)))).toEqual([]);
});
