import { expect, test } from '@jest/globals';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import {
  at,
  backingOff,
  causesIn,
  changed,
  helmRecord,
  logged,
  object,
  pod,
  recordingOf,
  requested,
  running,
  seen,
  time,
  waiting,
} from '../../support/cause-recordings.ts';

const web = pod('shop/web', undefined, { labels: { app: 'web' } });
const repeated = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, i) => make(i));
const logs = (count: number, pause: number, line: string) => [
  seen(1, web),
  ...repeated(count, (i) => logged(5 + i * pause, web, line)),
];

const localPath = object('StorageClass.storage.k8s.io', 'standard', {
  provisioner: 'rancher.io/local-path',
  volumeBindingMode: 'WaitForFirstConsumer',
});
const claim = (mode: string, annotations = {}) => [
  seen(0, localPath),
  seen(
    1,
    object('PersistentVolumeClaim', 'shop/data', {
      metadata: { uid: 'c1', annotations },
      spec: { storageClassName: 'standard', accessModes: [mode] },
    }),
  ),
];
const mounted = (mode: string) => [
  ...claim(mode, { 'volume.kubernetes.io/selected-node': 'worker' }),
  seen(
    1,
    object('Pod', 'shop/db', {
      spec: { containers: [], volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
      status: { phase: 'Pending' },
    }),
  ),
];
const helper = pod('local-path-storage/helper-pod-create-pvc-c1', waiting('ErrImagePull', 'not found'), {}, 'Pending');

const byJob = { user: 'kubernetes-admin', pod: '', agent: 'kubectl/v1.34', verb: 'update', name: 'settings' };
const conflict = [
  seen(1, object('ConfigMap', 'shop/settings')),
  ...requested({ ...byJob, at: 9, code: 409, reason: 'Conflict' }),
];

const widget = object('Widget.example.com', 'shop/a');
const stamped = (field: string) =>
  repeated(50, (i) => {
    const second = 10 + 2.1 * i;
    const status = { conditions: [{ type: 'Ready', status: 'True', [field]: time(second) }] };
    const write = {
      at: second,
      pod: web.metadata.uid,
      verb: 'patch',
      group: 'example.com',
      resource: 'widgets',
      name: 'a',
    };
    return [seen(second, changed(widget, { status })), ...requested(write)];
  }).flat();

const record = helmRecord('shop/web', 'pending-install');
const installing = (template: object, made: typeof web): SourceEntry[] => [
  seen(1, record),
  { at: at(1), source: 'helm-templates', type: 'added', key: record.metadata.uid, data: { objects: [template] } },
  seen(2, made),
];
const ofRelease = { annotations: { 'meta.helm.sh/release-name': 'web', 'meta.helm.sh/release-namespace': 'shop' } };
const server = object('Deployment.apps', 'shop/web', { metadata: ofRelease, spec: { replicas: 1, template: {} } });
const serverPod = pod('shop/web-a', backingOff, {
  ownerReferences: [{ kind: 'Deployment', uid: server.metadata.uid, controller: true }],
});
const hook = pod(
  'shop/web-init',
  waiting('CreateContainerConfigError', 'secret "login" not found'),
  { annotations: { 'helm.sh/hook': 'pre-install' } },
  'Pending',
);

const probed = object('Event', 'shop/e', {
  involvedObject: { uid: web.metadata.uid, fieldPath: 'spec.containers{main}' },
  reason: 'Unhealthy',
  message: 'Liveness probe failed: refused',
});
const noMetrics = { type: 'ScalingActive', status: 'False', reason: 'FailedGetResourceMetric', message: 'no metrics' };

test.each<[string, SourceEntry[], RegExp]>([
  ['a burst of errors', logs(40, 0.01, 'ERROR no broker'), /^seen .*40 times, and nothing since/],
  ['plain lines', logs(19, 6, 'batch 3 failed: out of range'), /^active .*out of range/],
  ['plain lines at a start', logs(6, 4, 'cannot connect'), /^$/],
  ['warnings', logs(19, 6, 'WARN dropping the batch'), /^seen .*keeps logging a warning/],
  ['a name that does not resolve', logs(28, 4, "wget: bad address 'registry'"), /^active shop\/service\/registry/],
  [
    'a liveness probe',
    [seen(1, web), seen(5, changed(probed, { count: 1 })), seen(70, changed(probed, { count: 22 }))],
    /^seen .*liveness probe 22 times/,
  ],
  [
    'a selector',
    [
      seen(1, web),
      seen(1, object('Service', 'shop/web', { spec: { selector: { app: 'wbe' }, ports: [{ port: 80 }] } })),
    ],
    /^seen shop\/service\/web.*matches no pod/,
  ],
  [
    'a class of Ingress',
    [seen(1, object('Ingress.networking.k8s.io', 'shop/web', { spec: { ingressClassName: 'edge' } }))],
    /^seen .*"edge"/,
  ],
  [
    'an autoscaler',
    [seen(1, object('HorizontalPodAutoscaler.autoscaling', 'shop/web', { status: { conditions: [noMetrics] } }))],
    /^active .*no metrics/,
  ],
  ['a claim that only waits for a pod', claim('ReadWriteOnce'), /^$/],
  ['a claim that no pod could help', claim('ReadWriteMany'), /^seen .*does not support ReadWriteMany/],
  ["a pod's refused claim", mounted('ReadWriteMany'), /^cause shop\/persistentvolumeclaim\/data[^\n]*$/],
  [
    "the provisioner's helper",
    [...mounted('ReadWriteOnce'), seen(2, helper)],
    /^cause local-path-storage\/pod\/helper[^\n]*$/,
  ],
  ['a stale write', conflict, /^seen shop\/configmap\/settings.*stale copy/],
  ['a stale write that was repeated', [...conflict, ...requested({ ...byJob, at: 10 })], /^$/],
  [
    'a status that is stamped anew',
    [seen(1, web), ...stamped('lastTransitionTime')],
    /^active .*only a lastTransitionTime/,
  ],
  ['a heartbeat', [seen(1, web), ...stamped('lastHeartbeatTime')], /^$/],
  [
    'a late hook',
    [
      ...installing({ kind: 'Job', name: 'migrate', hook: 'post-install' }, server),
      seen(2, serverPod),
      logged(3, serverPod, 'FATAL no table'),
    ],
    /^cause .*post-install hook job\/migrate/,
  ],
  [
    'an early hook',
    installing({ kind: 'Secret', name: 'login' }, hook),
    /^cause shop\/secret\/login.*only after the pre-install hook pod\/web-init/,
  ],
])('%s', (_, entries, expected) => {
  const told = causesIn(recordingOf(120, entries), { namespaces: ['shop'] }).map(
    ({ isBlamed, active, subject, message }) =>
      `${isBlamed ? 'cause' : active ? 'active' : 'seen'} ${subject}: ${message}`,
  );
  expect(told.join('\n')).toMatch(expected);
});

test.each([
  [5000, 'has not run yet, since its initialDelaySeconds is 5000'],
  [5, 'has not passed'],
])('a readiness probe that begins after %i s, and has not failed', (initialDelaySeconds, said) => {
  const spec = { nodeName: 'worker', containers: [{ name: 'main', readinessProbe: { initialDelaySeconds } }] };
  const [cause] = causesIn(recordingOf(120, seen(1, changed(pod('shop/web', running(1, false)), { spec }))));
  expect(cause?.message).toBe(`it is not ready: its readiness probe ${said}`);
});
