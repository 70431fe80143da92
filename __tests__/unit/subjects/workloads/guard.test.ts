import { describe, expect, test } from '@jest/globals';
import { factsOf } from '../../../../src/subjects/facts.ts';
import { workloadsGuard } from '../../../../src/subjects/workloads/guard.ts';
import { podState } from '../../../../src/subjects/workloads/pod-source.ts';
import { published } from '../../../support/findings.ts';
import { recordingOf, startOfRecording, type Untimed } from '../../../support/recordings.ts';

const time = (seconds: number) => new Date(startOfRecording + seconds * 1000).toISOString();
const ended = (exitCode: number, reason = 'Error') => ({
  terminated: { exitCode, reason, startedAt: time(0), finishedAt: time(1) },
});
const running = (since = 0) => ({ ready: true, state: { running: { startedAt: time(since) } } });
const backingOff = { restartCount: 1, state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: ended(3) };
const unpulled = {
  state: { waiting: { reason: 'ErrImagePull', message: 'GET https://blobs.test/1?signature=abc: 403' } },
};
const killed = { state: ended(137, 'OOMKilled') };

function pod(name: string, container: object, metadata: object = {}): Untimed {
  const ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `web-${name}`, uid: name, controller: true },
  ];
  const data = podState(
    {
      metadata: { name, namespace: 'apps', labels: { 'pod-template-hash': name }, ownerReferences, ...metadata },
      status: {
        containerStatuses: [{ name: 'main', image: 'web:1', imageID: '', ready: false, restartCount: 0, ...container }],
      },
    },
    { filter: (text) => text },
  );
  return { source: 'pods', type: 'seen', key: name, data };
}

const gone = (key: string): Untimed => ({ source: 'pods', type: 'gone', key });

const judge = (notes: Untimed[], more = {}) =>
  published(
    workloadsGuard.judge(recordingOf(notes, { endedAt: startOfRecording + 100_000, ...more }), {
      settings: { helmreleases: [] },
    }),
  );

describe('containers', () => {
  test.each<[string, Untimed[], RegExp]>([
    [
      'a crash loop',
      [pod('a', backingOff)],
      /^container main crashed repeatedly at 12:00:01 UTC, and has not recovered\n.*exit code 3/,
    ],
    [
      'a loop caught between crashes',
      [pod('a', backingOff), pod('a', { ...running(99), restartCount: 2, lastState: ended(3) })],
      /has not recovered/,
    ],
    ['an OOM kill', [pod('a', killed)], /was OOM-killed/],
    ['an image that never pulled', [pod('a', unpulled)], /ErrImagePull for web:1: GET https:\/\/blobs.test\/1 403$/],
    ['a loop that the clean-up removed', [pod('a', backingOff), gone('a')], /was deleted before it recovered/],
    ['a bad rollout beside a healthy old pod', [pod('a', running()), pod('b', unpulled)], /Pod apps\/b:/],
    ['two replicas, as one finding', [pod('a', backingOff), pod('b', backingOff)], /one of 2/],
  ])('warns of %s', (_, notes, message) => {
    expect(judge(notes)).toEqual([
      expect.objectContaining({
        subject: 'apps/deployment/web',
        outcome: 'warn',
        message: expect.stringMatching(message),
      }),
    ]);
  });

  test.each<[string, Untimed[]]>([
    [
      'a crash loop that ended',
      [pod('a', backingOff), pod('a', { ...running(5), restartCount: 2, lastState: ended(3) })],
    ],
    ['an image that came late', [pod('a', unpulled), pod('a', running())]],
    ['a pod that a good one replaced', [pod('a', unpulled), pod('b', running()), gone('a')]],
    ['a job whose next pod completed', [pod('a', killed), pod('b', { state: ended(0, 'Completed') })]],
  ])('lists %s as recovered', (_, notes) => {
    const [overall, recovered] = judge(notes);
    expect([overall?.outcome, recovered?.outcome]).toEqual(['pass', 'pass']);
    expect(recovered?.timeline?.at(-1)?.what).toBe('recovered');
  });

  test.each<[string, Untimed[]]>([
    ['one restart', [pod('a', { ...running(), restartCount: 1, lastState: ended(1) })]],
    ['a pod that failed once and does not restart', [pod('a', { state: ended(1) })]],
    ['how a deleted pod ends', [pod('a', running()), pod('a', killed, { deletionTimestamp: time(2) }), gone('a')]],
  ])('says nothing of %s', (_, notes) => {
    expect(judge(notes).map(({ outcome }) => outcome)).toEqual(['pass']);
  });
});

describe('finalizers', () => {
  const key = 'apps/configmap/held';
  const held = (seconds: number): Untimed => ({
    source: 'finalizers',
    type: 'seen',
    key,
    data: { finalizers: ['example.com/hold'], due: time(seconds) },
  });

  test('warns once an object has been held for a minute, and names the finalizer', () => {
    expect(judge([held(0)])).toMatchObject([
      { subject: key, outcome: 'warn', message: expect.stringContaining('1m40s on example.com/hold') },
    ]);
    expect(judge([held(50)])).toMatchObject([{ outcome: 'pass' }]);
    expect(judge([held(0), { source: 'finalizers', type: 'gone', key }])).toMatchObject([{ outcome: 'pass' }]);
  });

  test('does not pass over a kind that could not be listed', () => {
    const unlisted: Untimed = { source: 'finalizers', type: 'seen', key: 'secrets', data: { unreadable: 'Forbidden' } };
    expect(judge([unlisted])).toMatchObject([
      { outcome: 'warn', message: expect.stringContaining('secrets: Forbidden') },
    ]);
  });
});

const expectedLabel = { 'kindguard/expected': 'true' };

function namespace(metadata: object, ...conditions: object[]): Untimed {
  const data = { ...factsOf('Namespace', { metadata: { name: 'apps', ...metadata } }), conditions };
  return { source: 'namespaces', type: 'seen', key: 'apps', data };
}

describe('a namespace in deletion', () => {
  const deleting = { deletionTimestamp: time(2) };
  const condition = (type: string, message: string) => ({ type, status: 'True', message });
  const deadApi = condition(
    'NamespaceDeletionDiscoveryFailure',
    'metrics.k8s.io/v1beta1: stale GroupVersion discovery',
  );
  const deadWebhook = condition('NamespaceDeletionContentFailure', 'failed calling webhook "a.example.com"');
  const held = [namespace({}), namespace(deleting, deadApi)];

  test.each([deadApi, deadWebhook])('is warned of with $type', (failure) => {
    expect(judge([namespace({}), namespace(deleting, failure)])).toMatchObject([
      { subject: 'namespace/apps', outcome: 'warn', message: expect.stringContaining(failure.message) },
    ]);
  });

  test.each<[string, Untimed[]]>([
    ['that went in the end', [...held, { source: 'namespaces', type: 'gone', key: 'apps' }]],
    ['whose API has come back', [...held, namespace(deleting)]],
    ['that waits for its pods', [namespace({}), namespace(deleting, condition('NamespaceContentRemaining', 'pods'))]],
    ['that is expected to hang', [namespace({}), namespace({ ...deleting, labels: expectedLabel }, deadApi)]],
  ])('passes when it is one %s', (_, notes) => {
    expect(judge(notes)).toMatchObject([{ outcome: 'pass' }]);
  });

  test('passes while it has failed only for a moment', () => {
    expect(judge(held, { endedAt: startOfRecording + 5000 })).toMatchObject([{ outcome: 'pass' }]);
  });
});

describe('the label kindguard/expected', () => {
  const labelled = (labels: object) => pod('a', backingOff, { labels: { 'pod-template-hash': 'a', ...labels } });
  const deployment = (name: string): Untimed => {
    const facts = factsOf('Deployment', { metadata: { name, namespace: 'apps', labels: expectedLabel } });
    return { source: 'deployments', type: 'seen', key: name, data: { ...facts, wanted: 1, conditions: [] } };
  };
  const held = (expected?: boolean): Untimed => ({
    source: 'finalizers',
    type: 'seen',
    key: 'apps/configmap/held',
    data: { finalizers: ['example.com/hold'], due: time(2), expected },
  });

  test.each<[string, Untimed[]]>([
    ['a pod', [labelled(expectedLabel)]],
    ['a pod that was in trouble before', [labelled({}), labelled(expectedLabel)]],
    ["a pod's Deployment", [deployment('web'), labelled({})]],
    ["a pod's namespace", [namespace({ labels: expectedLabel }), labelled({})]],
    ['a stuck object', [held(true)]],
    ["a stuck object's namespace", [namespace({ labels: expectedLabel }), held()]],
  ])('on %s silences the warning', (_, notes) => {
    expect(judge(notes)).toMatchObject([{ subject: 'all namespaces', outcome: 'pass' }]);
  });

  test.each<[string, Untimed[]]>([
    ['with another value', [labelled({ 'kindguard/expected': 'false' })]],
    ['on another Deployment', [deployment('other'), labelled({})]],
    ['on another pod of the workload', [labelled(expectedLabel), pod('b', backingOff)]],
  ])('%s does not', (_, notes) => {
    expect(judge(notes)).toMatchObject([{ subject: 'apps/deployment/web', outcome: 'warn' }]);
  });
});

test('a gap in the watch of pods is warned of with its time, and one in another watch is not', () => {
  const gap = (source: string): Untimed => ({ source, type: 'gap', since: startOfRecording, reason: 'expired' });
  expect(judge([gap('pods')])).toMatchObject([
    { outcome: 'warn', message: expect.stringMatching(/1 gap.*not seen\nFrom 12:00:00 UTC to 12:00:01 UTC: expired$/) },
  ]);
  expect(judge([gap('helmreleases')])).toMatchObject([{ outcome: 'pass' }]);
});

test('nothing passes on a recording with a flaw', () => {
  expect(judge([pod('a', unpulled), pod('a', running())], { flaw: 'killed' })).toMatchObject([
    { outcome: 'warn', message: 'could not be read: killed' },
  ]);
});
