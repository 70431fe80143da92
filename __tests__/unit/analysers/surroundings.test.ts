import { describe, expect, test } from '@jest/globals';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import type { RunnerSample } from '../../../src/recording/sources/runner.ts';
import {
  at,
  backingOff,
  blamedIn,
  causesIn,
  changed,
  logged,
  object,
  ownedBy,
  pod,
  recordingOf,
  requested,
  running,
  seen,
  waiting,
} from '../../support/cause-recordings.ts';

// What lies around the job's own objects: the runner, etcd, and the cluster's network.

const shop = { namespaces: ['shop'] };
const client = pod('shop/client', backingOff);
const crashing = (words: string) => [seen(60, client), logged(60, client, words)];
const told = (...entries: SourceEntry[][]) =>
  causesIn(recordingOf(120, ...entries), shop).map(({ subject, isBlamed, active }) =>
    [isBlamed ? 'cause' : active ? 'active' : 'seen', subject].join(' '),
  );

const idle: RunnerSample = {
  cores: 4,
  load: 1,
  memory: { free: 8e9, all: 16e9 },
  disk: { free: 20e9, all: 80e9 },
  pressure: { cpu: 5, memory: 0, io: 1 },
};
const overloaded = { load: 25, pressure: { cpu: 99 } };
const full = { disk: { free: 4e6, all: 80e9 } };
const short = { memory: { free: 1e8, all: 16e9 } };

const load = (change: Partial<RunnerSample>, since = 40, until = 120): SourceEntry[] =>
  Array.from({ length: 25 }, (_, index) => ({
    ...{ at: at(5 * index), source: 'runner', type: 'added', key: '' },
    data: { ...idle, ...(5 * index >= since && 5 * index <= until && change) },
  }));

describe('a starved runner', () => {
  test.each([
    ['disk', full, 'write /data/index: no space left on device'],
    ['memory', short, 'fork: Cannot allocate memory'],
  ])('is the cause of what shows the lack of %s', (what, change, words) => {
    expect(told(load(change), crashing(words))).toEqual([`cause runner/${what}`]);
    expect(told(load({}), crashing(words))).toEqual(['cause shop/pod/client']);
  });

  test('is the cause of a pod that the kubelet does not get round to starting', () => {
    const starting = [seen(60, pod('shop/client', waiting('ContainerCreating'), {}, 'Pending'))];
    expect(told(load(overloaded), starting)).toEqual(['cause runner/processor']);
    expect(told(load({}), starting)).toEqual(['cause shop/pod/client']);
  });

  test.each([
    ['processor', overloaded],
    ['memory', short],
    ['disk', full],
    ['disk', { pressure: { io: 90 } }],
  ])('is only seen, and last, beside a fault that is not of its %s', (what, change) => {
    expect(told(load(change), crashing('unknown flag --port'))).toEqual([
      'cause shop/pod/client',
      `seen runner/${what}`,
    ]);
    expect(told(load(change))).toEqual([`seen runner/${what}`]);
  });

  test.each([
    ['was only busy', load({ load: 9, pressure: { cpu: 92 } })],
    ['was overloaded for a moment', load(overloaded, 105)],
    ['had recovered long before', load(overloaded, 0, 60)],
  ])('is not mentioned if it %s', (_, samples) => {
    expect(told(samples, crashing('context deadline exceeded'))).toEqual(['cause shop/pod/client']);
  });
});

describe('an etcd that stalls', () => {
  const stall = (second: number, time = '12.5s') =>
    requested({ at: second, annotations: { 'apiserver.latency.k8s.io/etcd': time } });
  const lost = crashing('error: leader election lost');

  test('is the cause of a lost lease, and the runner in turn of that', () => {
    expect(blamedIn(recordingOf(70, stall(62), lost), shop)).toEqual([
      'apiserver/kubernetes: it stalled: a create of configmaps waited 12.5s for etcd',
    ]);
    expect(blamedIn(recordingOf(70, stall(62), lost, load(overloaded, 20).slice(0, 15)), shop)).toEqual([
      'runner/processor: it was exhausted for 50s: the load was 25 on 4 cores',
    ]);
  });

  test('is seen only if it was near the end, and more than a slow moment', () => {
    expect([stall(110), stall(30), stall(110, '900ms'), stall(110, '2.1s')].map((each) => told(each))).toEqual([
      ['seen apiserver/kubernetes'],
      [],
      [],
      [],
    ]);
  });
});

describe('a kube-proxy that is down', () => {
  const status = (numberReady: number, desiredNumberScheduled = 1) => ({
    status: { numberReady, desiredNumberScheduled },
  });
  const proxy = object('DaemonSet.apps', 'kube-system/kube-proxy', {
    metadata: { labels: { 'k8s-app': 'kube-proxy' } },
    spec: { template: {} },
    ...status(1),
  });
  const broken = [
    seen(0, proxy),
    seen(50, changed(proxy, status(0))),
    seen(50, pod('kube-system/kube-proxy-a', waiting('ErrImagePull', 'not found'), ownedBy(proxy), 'Pending')),
  ];
  const removed = [seen(0, proxy), seen(50, changed(proxy, status(0, 0)))];
  const cutOff = crashing('dial tcp 10.96.0.9:80: i/o timeout');
  const subject = 'kube-system/daemonset/kube-proxy';

  test('is the cause of what cannot connect, in any namespace', () => {
    expect([told(broken, cutOff), told(removed, cutOff)]).toEqual([[`cause ${subject}`], [`cause ${subject}`]]);
  });

  test('does not take over a crash that has nothing to do with it', () => {
    expect(told(removed, crashing('unknown flag --port'))).toEqual(['cause shop/pod/client', `seen ${subject}`]);
  });

  test('is no problem where a CNI has taken its place', () => {
    const spec = { template: { spec: { volumes: [{ name: 'cni', hostPath: { path: '/etc/cni/net.d' } }] } } };
    const cilium = object('DaemonSet.apps', 'kube-system/cilium', { spec, ...status(1) });
    expect(told(removed, [seen(40, cilium)], cutOff)).not.toContainEqual(expect.stringContaining('kube-proxy'));
  });
});

test.each([
  [[seen(1, pod('shop/a', waiting('ErrImagePull', 'unexpected status: 429 Too Many Requests')))], /load_images/],
  [crashing('failed to create fsnotify watcher: too many open files'), /sysctl fs.inotify.max_user_instances=512/],
  [crashing('accept4: too many open files'), /leak of files/],
])('a limit of the runner has its remedy: %#', (entries, remedy) => {
  expect(causesIn(recordingOf(120, entries))[0]?.remedy).toMatch(remedy);
});

test("a server's 429 in a log is not the registry's", () => {
  const ready = pod('shop/a', running());
  const entries = [seen(1, ready), logged(5, ready, 'error: 429 Too Many Requests')];
  expect(causesIn(recordingOf(120, entries))).toMatchObject([{ active: false, remedy: undefined }]);
});
