import { describe, expect, test } from '@jest/globals';
import { workloadsGuard } from '../../../src/analysers/workloads/guard.ts';
import { explain } from '../../../src/causes/explain.ts';
import { wholeLogs } from '../../../src/history/logs/logs.ts';
import { sourceOfKind, type SourceEntry } from '../../../src/recording/entry.ts';
import { renderCauses } from '../../../src/report/causes-text.ts';
import type { Sent } from '../../support/audit-lines.ts';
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

const widget = (path: string, status?: object, uid = path) =>
  object('Widget.example.com', path, { metadata: { uid }, status });
const ready = { conditions: [{ type: 'Ready', status: 'True' }] };
const stalled = { conditions: [{ type: 'Stalled', status: 'True', reason: 'Invalid', message: 'size is invalid' }] };

describe('a resource that was stalled for 54 ms and then deleted', () => {
  const first = widget('e2e-1001/a', stalled, 'first');
  const causesWith = (path: string) =>
    causesIn(recordingOf(58, seen(10, first), gone(10.054, first), seen(10.1, widget(path, ready))));

  test('is no cause once it has been created again', () => {
    expect(causesWith('e2e-1001/a')).toEqual([]);
  });

  test('is not mended by a namesake in another namespace', () => {
    expect(causesWith('e2e-1002/a')).toMatchObject([{ uid: 'first', active: true, isBlamed: false }]);
  });
});

describe('"no controller has reconciled it"', () => {
  const [blank, manager] = [widget('shop/a'), pod('shop/manager', running(), { uid: 'pod-1' })];
  const causesWith = (...entries: SourceEntry[]) =>
    causesIn(recordingOf(60, seen(0, manager), seen(0, widget('shop/other', ready)), seen(1, blank), entries));
  const about = { group: 'example.com', resource: 'widgets', name: 'a' };

  test('is said of an object that nothing has touched', () => {
    expect(causesWith()).toMatchObject([
      { isBlamed: true, message: 'it has no status: no controller has reconciled it' },
    ]);
  });

  test.each<[string, SourceEntry[]]>([
    ['has got a status', [seen(30, widget('shop/a', ready))]],
    ['has a status of its own sort', [seen(2, widget('shop/a', { copies: 2 }))]],
    [
      'its controller has logged',
      [logged(2, manager, '{"level":"info","msg":"Reconciled","namespace":"shop","name":"a"}')],
    ],
    ['owns another', [seen(2, object('ConfigMap', 'shop/a', { metadata: ownedBy(blank) }))]],
    ['a pod has written', requested({ ...about, at: 2, verb: 'patch' })],
  ])('is not said of one that %s', (_, entries) => {
    const causes = causesWith(...entries);
    expect(causes.map(({ message }) => message).join()).not.toContain('no controller has');
    expect(
      causes.filter(({ isBlamed, subject }) => isBlamed && subject === 'shop/widget/a').map(({ reason }) => reason),
    ).not.toContain('not-reconciled');
  });
});

const inRelease = (name: string, namespace: string) => ({
  annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace },
});
const failing = (path: string) => [seen(1, helmRecord(path, 'pending-install')), seen(40, helmRecord(path, 'failed'))];

describe('a Helm release that failed', () => {
  test('does not blame a test pod that has succeeded', () => {
    const hook = { annotations: { 'helm.sh/hook': 'test' } };
    const tester = (container: object, phase: string) => pod('shop/web-test', container, hook, phase);
    const entries = [
      seen(2, tester(running(2, false), 'Running')),
      seen(4, tester({ state: ended(0, 'Completed') }, 'Succeeded')),
    ];
    expect(blamedIn(recordingOf(60, failing('shop/web'), entries))).toEqual([
      expect.stringMatching(/^shop\/release\/web: it failed its install/),
    ]);
  });

  test.each([
    [{ targetNamespace: 'shop' }, 'flux-system/shop-web'],
    [{ targetNamespace: 'shop', storageNamespace: 'shop', releaseName: 'front' }, 'shop/front'],
  ])('has one cause under a HelmRelease with %j', (spec, path) => {
    const status = {
      conditions: [{ type: 'Ready', status: 'False', reason: 'InstallFailed', message: 'it timed out' }],
    };
    const release = object('HelmRelease.helm.toolkit.fluxcd.io', 'flux-system/web', { spec, status });
    const web = pod('shop/web', backingOff, inRelease(path.split('/')[1]!, 'shop'));
    const causes = causesIn(recordingOf(60, seen(0, release), failing(path), seen(2, web)));
    expect(causes.map(({ subject }) => subject)).toEqual(['shop/pod/web']);
    expect(causes[0]?.victims.map(({ subject }) => subject)).toContain('flux-system/helmrelease/web');
  });

  test('is no cause once it has been uninstalled and installed well', () => {
    const again = changed(helmRecord('shop/web', 'deployed'), { metadata: { uid: 'again' } });
    expect(
      blamedIn(recordingOf(60, failing('shop/web'), gone(41, helmRecord('shop/web', 'failed')), seen(45, again))),
    ).toEqual([]);
  });

  test('in its rollback is a cause', () => {
    const rollback = (status: string) =>
      changed(helmRecord('shop/web', status), {
        metadata: { uid: 'second', labels: { owner: 'helm', name: 'web', status, version: '2' } },
      });
    const entries = [
      seen(0, helmRecord('shop/web', 'deployed')),
      seen(5, rollback('pending-rollback')),
      seen(30, rollback('failed')),
    ];
    expect(blamedIn(recordingOf(60, entries))).toEqual([expect.stringContaining('it failed its rollback')]);
  });
});

describe('"No cause found"', () => {
  const shop = seen(0, object('Namespace', 'shop'));
  const said = (entries: SourceEntry[], namespaces?: string[]) =>
    renderCauses(explain(recordingOf(60, shop, entries), { namespaces }).explanation);

  test('is said of a healthy namespace', () => {
    expect(said([seen(0, pod('shop/web'))], ['shop'])).toMatch(/^No cause found/);
  });

  test('does not stand above a problem that is still going on', () => {
    expect(said([seen(55, pod('shop/web', running(55, false)))])).toMatch(
      /^No cause is certain.*\nAlso seen: shop\/pod\/web: .*still going on/,
    );
  });

  test('is not said of a namespace that never existed', () => {
    expect(said([], ['shpo'])).toMatch(/^There has been no namespace "shpo"[^]*"shop"/);
  });
});

describe('an object that a message says is not found', () => {
  const secret = object('Secret', 'shop/db');
  const web = seen(10, pod('shop/web', waiting('CreateContainerConfigError', 'secret "db" not found')));

  test.each<[string, SourceEntry[], RegExp]>([
    ['does not exist', [], /^shop\/secret\/db: it does not exist/],
    ['has been deleted', [seen(0, secret), gone(5, secret)], /^shop\/secret\/db: it has been deleted/],
    ['is not blamed if it was there all the time', [seen(0, secret)], /^shop\/pod\/web: it cannot start/],
  ])('%s', (_, entries, cause) => {
    expect(blamedIn(recordingOf(60, web, entries))).toEqual([expect.stringMatching(cause)]);
  });
});

test('a rollout that was undone is still shown', () => {
  const owner = ownedBy(object('StatefulSet.apps', 'shop/web'));
  const bad = pod('shop/web-0', waiting('ErrImagePull', 'not found'), owner);
  const good = pod('shop/web-0', running(41), { ...owner, uid: 'good' });
  expect(causesIn(recordingOf(60, seen(0, bad), gone(40, bad), seen(41, good)))).toMatchObject([
    { reason: 'image-pull', active: false },
  ]);
});

describe('a CNI that the job removes', () => {
  const volumes = [{ name: 'cni', hostPath: { path: '/etc/cni/net.d' } }];
  const status = { numberReady: 1, numberAvailable: 1, updatedNumberScheduled: 1, desiredNumberScheduled: 1 };
  const cni = (name: string) =>
    object('DaemonSet.apps', `kube-system/${name}`, { spec: { template: { spec: { volumes } } }, status });
  const client = pod('shop/client', backingOff);
  const blamedWithout = (name: string, ...more: SourceEntry[]) =>
    blamedIn(
      recordingOf(120, seen(0, cni('kindnet')), more, gone(50, cni(name)), [
        seen(60, client),
        logged(60, client, 'error: vendor.test:443 timed out'),
      ]),
    );

  test('is the cause where it was the only one', () => {
    expect(blamedWithout('kindnet')).toEqual([expect.stringMatching(/kindnet: it has been deleted/)]);
  });

  test("is not where it was an add-on to the cluster's own", () => {
    expect(blamedWithout('mesh-cni', seen(30, cni('mesh-cni')))).toEqual([
      expect.stringMatching(/^shop\/pod\/client: it crashed/),
    ]);
  });
});

describe('a crash whose last words are of something forbidden', () => {
  const manager = pod('shop/manager', backingOff, { uid: 'pod-1' });
  const reasonsWith = (words: string, refusal: Sent) =>
    causesIn(recordingOf(20, seen(10, manager), logged(10, manager, words), requested({ at: 9, ...refusal }))).map(
      ({ reason }) => reason,
    );
  const forbidden: Sent = { resource: 'roles', code: 403, decision: 'forbid', message: 'RBAC says no' };

  test('follows from a refusal of the kind that they name', () => {
    expect(reasonsWith('error: cannot create the Role: Forbidden', forbidden)).toEqual(['forbidden']);
  });

  test.each<[string, Sent]>([
    ['error: controller: GET https://vendor.test: 403 Forbidden', forbidden],
    ['error: the Role 14031 has no name', forbidden],
    ['error: please get a new release: Forbidden', { ...forbidden, resource: 'leases' }],
    ['error: vendor says that the role is forbidden', { resource: 'roles', code: 409, reason: 'AlreadyExists' }],
  ])('does not follow from one that "%s" is not about', (words, refusal) => {
    expect(reasonsWith(words, refusal)[0]).toBe('crash');
  });
});

test('a sidecar that is stopped after its pod has failed is no second failure', () => {
  const failed = pod('shop/migrate', { state: ended(1) }, {}, 'Failed') as Made & { spec: object; status: object };
  const withSidecar = changed(failed, {
    spec: { ...failed.spec, initContainers: [{ name: 'proxy', restartPolicy: 'Always' }] },
    status: {
      ...failed.status,
      initContainerStatuses: [{ name: 'proxy', restartCount: 0, ready: false, state: ended(143) }],
    },
  });
  expect(blamedIn(recordingOf(30, seen(5, withSidecar)))).toEqual([
    'shop/pod/migrate: it failed once in container main with exit code 1',
  ]);
});

test('what was in deletion when the job deleted the cluster is not called stuck', () => {
  const metadata = { finalizers: ['example.com/hold'], deletionTimestamp: time(10) };
  const lost: SourceEntry = {
    at: at(22),
    source: sourceOfKind('pods'),
    type: 'unreadable',
    reason: 'gone',
    denied: false,
  };
  const entries = [seen(0, pod('shop/web')), seen(10, object('ConfigMap', 'shop/held', { metadata })), lost];
  const recording = { ...recordingOf(200, entries), clusterDeleted: true };
  expect(causesIn(recording)).toMatchObject([{ message: expect.stringMatching(/^it had so far waited 12s/) }]);
  expect(workloadsGuard.judge(recording, { settings: { helmreleases: [] } })).toMatchObject([{ outcome: 'pass' }]);
});

test('lines that a read of the cluster brings again, after the recorder has died, count once', () => {
  const web = pod('shop/web');
  const again = { ...logged(5, web, 'ERROR: no table'), at: at(31) };
  const recording = recordingOf(32, seen(0, web), logged(5, web, 'ERROR: no table'), again);
  expect(wholeLogs({ ...recording, readDirectlyAt: at(30) })).toMatchObject([{ lines: ['ERROR: no table'] }]);
});
