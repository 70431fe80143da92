// Problems that are over, or are no fault, beside the one that is the cause.
import { describe, expect, test } from '@jest/globals';
import { workloadsGuard } from '../../../src/analysers/workloads/guard.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import type { Recording } from '../../../src/recording/recording.ts';
import {
  at,
  backingOff,
  blamedIn,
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
import { polled, suiteTest } from '../../support/suite-recordings.ts';

const event = (second: number, about: Made, reason: string, message: string, type = 'Warning'): SourceEntry =>
  seen(
    second,
    object('Event', `shop/${reason}.${second}`, {
      ...{ type, reason, message },
      involvedObject: { kind: about.kind, ...about.metadata },
    }),
  );

function withMore(made: Made, spec: object, status: object = {}): Made {
  const parts = made as Made & { spec?: object; status?: object };
  return changed(made, { spec: { ...parts.spec, ...spec }, status: { ...parts.status, ...status } });
}

const afterInit = (made: Made, more: object = {}) =>
  withMore(
    made,
    { initContainers: [{ name: 'init' }] },
    { initContainerStatuses: [{ name: 'init', ready: true, restartCount: 0, state: ended(0, 'Completed'), ...more }] },
  );

const warningsIn = (recording: Recording) =>
  workloadsGuard
    .judge(recording, { settings: { helmreleases: [] } })
    .flatMap(({ outcome, message }) => (outcome === 'pass' ? [] : message));

const blames = (start: string) => [expect.stringMatching(new RegExp(`^${RegExp.escape(start)}`))];

const inRelease = { annotations: { 'meta.helm.sh/release-name': 'web', 'meta.helm.sh/release-namespace': 'shop' } };
const failedInstall = [seen(1, helmRecord('shop/web', 'pending-install')), seen(59, helmRecord('shop/web', 'failed'))];

test.each([
  [1, 'shop/statefulset/web: it crashed'],
  [2, 'shop/statefulset/web: it cannot create its pods'],
])('a refusal a moment before the first of %d pods counts only while one is lacking', (replicas, cause) => {
  const set = object('StatefulSet.apps', 'shop/web', { spec: { replicas } });
  const refusal = event(1.1, set, 'FailedCreate', 'serviceaccount "web" is not known yet');
  const crashing = pod('shop/web-0', backingOff, ownedBy(set));
  expect(blamedIn(recordingOf(60, seen(1, set), refusal, seen(1.2, crashing)))).toEqual(blames(cause));
});

test('an init container that crashed and then completed is not why the pod is not ready', () => {
  const web = afterInit(pod('shop/web', running(5, false)), { restartCount: 1, lastState: ended(1) });
  const crashed = afterInit(pod('shop/web', waiting('PodInitializing')), { ready: false, state: ended(1) });
  expect(blamedIn(recordingOf(60, seen(1, crashed), seen(5, web)))).toEqual(blames('shop/pod/web: it is not ready'));
});

test('only the crashes that ended alike are counted', () => {
  const runs = [ended(1), ended(1), ended(137, 'OOMKilled')].map((lastState, restartCount) =>
    seen(10 * restartCount, pod('shop/web', { ...backingOff, restartCount, lastState })),
  );
  const recording = recordingOf(60, runs);
  expect(blamedIn(recording)).toEqual(blames('shop/pod/web: it was OOM-killed once'));
  expect(warningsIn(recording)).toEqual([expect.stringContaining('was OOM-killed at 00:00:20')]);
});

describe('a pod that is uninstalled soon after its crashes ended', () => {
  const lastState = { terminated: { exitCode: 1, startedAt: time(0), finishedAt: time(30) } };
  const version = (container: object) =>
    withMore(pod('shop/web', container), { containers: [{ name: 'main', readinessProbe: {} }] });
  const jobWith = (wasReady: boolean) =>
    recordingOf(100, [
      seen(0, version(running(0, wasReady))),
      seen(30, version({ ...backingOff, lastState })),
      seen(60, version({ ...running(60), restartCount: 2, lastState })),
      gone(85, version({})),
    ]);

  test('has recovered if it passed its probe for the first time', () => {
    expect([blamedIn(jobWith(false)), warningsIn(jobWith(false))]).toEqual([[], []]);
  });

  test('has not if it passed that before it crashed too', () => {
    expect(blamedIn(jobWith(true))).toEqual(blames('shop/pod/web: it crashed'));
  });
});

describe('a slow pull', () => {
  const web = pod('shop/web', waiting('ContainerCreating'), {}, 'Pending');
  const pulling = (second: number) => event(second, web, 'Pulling', 'Pulling image "web:1"', 'Normal');
  const longInit = { terminated: { exitCode: 0, startedAt: time(3), finishedAt: time(49) } };
  const mount = event(2, web, 'FailedMount', 'failed to sync configmap cache');

  test.each<[string, SourceEntry[], string]>([
    ['follows a mount that failed for a moment', [seen(1, web), mount, pulling(3)], 'is still pulling'],
    ['has only just followed one that failed for long', [seen(1, web), mount, pulling(58)], 'cannot start'],
    ['follows an init container', [seen(1, afterInit(web)), pulling(3)], 'is still pulling'],
    ['follows a longer one', [seen(1, afterInit(web, { state: longInit })), mount, pulling(50)], 'is still pulling'],
  ])('%s', (_, entries, cause) => {
    expect(blamedIn(recordingOf(60, entries))).toEqual(blames(`shop/pod/web: it ${cause}`));
  });
});

describe('a claim that waits for its first pod', () => {
  const standard = object('StorageClass.storage.k8s.io', 'standard', { volumeBindingMode: 'WaitForFirstConsumer' });
  const claim = object('PersistentVolumeClaim', 'shop/backups', {
    metadata: inRelease,
    spec: { storageClassName: 'standard' },
  });
  const blamedWith = (...more: SourceEntry[]) => blamedIn(recordingOf(60, seen(0, standard), seen(2, claim), more));

  test('is why Helm gave up, if no pod mounts it', () => {
    expect(blamedWith(...failedInstall)).toEqual([expect.stringMatching(/claim\/backups: .*no pod mounts it/)]);
  });

  test('is no cause otherwise', () => {
    expect(blamedWith()).toEqual([]);
    const atOnce = [seen(1, helmRecord('shop/web', 'pending-install')), seen(3, helmRecord('shop/web', 'failed'))];
    expect(blamedWith(...atOnce)).toEqual(blames('shop/release/web'));
    expect(blamedWith(...failedInstall, gone(10, claim))).toEqual(blames('shop/release/web'));
    expect(blamedWith(...failedInstall, seen(2, pod('shop/web', backingOff, inRelease)))).toEqual(
      blames('shop/pod/web: it crashed'),
    );
  });
});

describe('a clean-up that waits for a pod with 120 s to stop', () => {
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const db = withMore(pod('shop/db'), { volumes });
  const shop = object('Namespace', 'shop');
  const claim = object('PersistentVolumeClaim', 'shop/data', {
    metadata: { finalizers: ['kubernetes.io/pvc-protection'] },
    status: { phase: 'Bound' },
  });
  const deleted = (made: Made, due: number) => [
    seen(0, made),
    seen(10, changed(made, { metadata: { deletionTimestamp: time(due) } })),
  ];
  const cleanUp = [...deleted(shop, 10), ...deleted(claim, 10), ...deleted(db, 130)];

  test.each([35, 100])('is not stuck at %d s', (end) => {
    expect([blamedIn(recordingOf(end, cleanUp)), warningsIn(recordingOf(end, cleanUp))]).toEqual([[], []]);
  });

  test('is why Helm gave up meanwhile', () => {
    const [installed, failed] = ['pending-upgrade', 'failed'].map((status) => helmRecord('shop/web', status));
    const entries = [seen(9, installed!), ...deleted(changed(db, { metadata: inRelease }), 130), seen(99, failed!)];
    expect(blamedIn(recordingOf(100, entries))).toEqual(blames('shop/pod/db: it is still terminating'));
  });

  test('is no excuse for an earlier claim of that name', () => {
    const earlier = changed(claim, { metadata: { uid: 'earlier', deletionTimestamp: time(1) } });
    const later = changed(db, { metadata: { deletionTimestamp: time(300) } });
    const tests = [suiteTest('failed', 0, 61, { failedAt: at(60.01) })];
    const entries = [seen(1, earlier), ...polled(2, 60, claim), gone(90, earlier), seen(100, claim), seen(100, later)];
    expect(blamedIn(recordingOf(120, entries), { tests })[0]).toContain('it is stuck in deletion');
  });

  test('is stuck once that time is over', () => {
    expect(blamedIn(recordingOf(200, cleanUp))).toEqual(blames('shop/pod/db: it is stuck terminating'));
    expect(warningsIn(recordingOf(200, cleanUp))).toEqual([expect.stringContaining('has been stuck')]);
  });

  test.each([
    [30, /^shop\/persistentvolumeclaim\/data: it had so far waited .* still used by pod\/db/],
    [90, /^shop\/pod\/db: it is still terminating.*grace period/],
  ])('explains a test that gave up on it at %d s', (end, cause) => {
    const tests = [suiteTest('failed', 9, end + 1, { failedAt: at(end + 0.01) })];
    expect(blamedIn(recordingOf(end + 2, cleanUp, polled(11, end, claim)), { tests })).toEqual([
      expect.stringMatching(cause),
    ]);
  });
});

describe('a Secret that a log says is not found', () => {
  const manager = pod('system/manager', backingOff, { uid: 'pod-1' });
  const crash = [seen(10, manager), logged(10, manager, 'error: secrets "db" not found')];
  const absent = { code: 404, reason: 'NotFound', details: { name: 'db', kind: 'secrets' } };

  test.each([
    ['is missing where it was asked for', { verb: 'get', name: 'db', ...absent }, 'shop/secret/db: it does not'],
    ['may be of any namespace that is watched', { verb: 'watch', namespace: '' }, 'system/pod/manager: it crashed'],
    ["is otherwise of the pod's own", { verb: 'watch', namespace: 'system' }, 'system/secret/db: it does not'],
  ])('%s', (_, request, cause) => {
    const asked = requested({ at: 9, resource: 'secrets', ...request });
    const later = requested({ at: 30, verb: 'get', resource: 'secrets', namespace: 'blog', name: 'db', ...absent });
    expect(blamedIn(recordingOf(60, crash, asked, later))).toEqual(blames(cause));
  });
});

describe('a client whose connections are refused', () => {
  const service = object('Service', 'shop/db', { spec: { selector: { app: 'db' }, ports: [{ port: 5432 }] } });
  const client = pod('shop/client', running(1, false));
  const refused = (...seconds: number[]) => [
    seen(1, client),
    ...seconds.map((second) => logged(second, client, 'ERROR: dial tcp db:5432: connection refused')),
  ];

  test('is the victim of the resource that has made the Service, and no pods', () => {
    const status = { conditions: [{ type: 'Ready', status: 'False', reason: 'NoLicence', message: 'it has expired' }] };
    const database = object('Database.example.com', 'shop/db', { status });
    const entries = [seen(0, database), seen(0, changed(service, { metadata: ownedBy(database) }))];
    expect(blamedIn(recordingOf(90, entries, refused(2, 80)))).toEqual(blames('shop/database/db: it is not ready'));
  });

  test.each([
    ['goes on once the Service has endpoints', [2, 80], 'shop/pod/db: it was ready, but refused connections'],
    ['ended when the Service got endpoints', [2, 4], 'shop/pod/client: it is not ready'],
  ])('%s', (_, seconds, cause) => {
    const slice = object('EndpointSlice.discovery.k8s.io', 'shop/db-1', {
      metadata: { labels: { 'kubernetes.io/service-name': 'db' } },
      endpoints: [{}],
    });
    const db = pod('shop/db', running(5), { labels: { app: 'db' } });
    expect(blamedIn(recordingOf(90, seen(0, service), seen(5, db), seen(5, slice), refused(...seconds)))).toEqual(
      blames(cause),
    );
  });
});

describe('a Helm hook', () => {
  const annotations = { 'helm.sh/hook': 'pre-install' };

  test.each([
    ['web', 'web-db', 'web-db-migrate'],
    ['web-db', 'web', 'web-db-migrate'],
  ])('is of the release %s that is being installed, and not of %s', (installing, other, name) => {
    const records = [
      seen(0, helmRecord(`shop/${installing}`, 'pending-install')),
      seen(1, helmRecord(`shop/${other}`, 'deployed')),
    ];
    const hook = pod(`shop/${name}`, { state: ended(1) }, { annotations }, 'Failed');
    expect(causesIn(recordingOf(60, records, seen(5, hook)))[0]).toMatchObject({ release: `shop/${installing}` });
  });

  test('that is a pod which never ends is why Helm gave up', () => {
    const hook = withMore(pod('shop/web-migrate', running(2), { annotations }), { restartPolicy: 'Never' });
    expect(blamedIn(recordingOf(60, failedInstall, seen(2, hook)))).toEqual(
      blames('shop/pod/web-migrate: it has not completed'),
    );
  });
});

test.each([
  ['StatefulSet.apps', { updateStrategy: { type: 'OnDelete' } }],
  ['Deployment.apps', { paused: true }],
])('an available %s with %j is a cause only for what waited for it', (type, held) => {
  const status = { replicas: 1, readyReplicas: 1, availableReplicas: 1, updatedReplicas: 0 };
  const workload = object(type, 'shop/web', { metadata: inRelease, spec: { replicas: 1, ...held }, status });
  expect(blamedIn(recordingOf(60, seen(2, workload)))).toEqual([]);
  expect(causesIn(recordingOf(60, seen(2, workload), failedInstall))[0]).toMatchObject({
    reason: 'incomplete-rollout',
    isBlamed: true,
  });
});
