import { describe, expect, test } from '@jest/globals';
import { workloadsGuard } from '../../../../src/analysers/workloads/guard.ts';
import { sourceOfKind, type SourceEntry } from '../../../../src/recording/entry.ts';
import { discoveryName } from '../../../../src/recording/recording.ts';
import * as made from '../../../support/cause-recordings.ts';
import {
  at,
  backingOff,
  ended,
  object,
  ownedBy,
  running,
  seen,
  start,
  time,
  waiting,
} from '../../../support/cause-recordings.ts';
import { published } from '../../../support/findings.ts';

const unpulled = waiting('ErrImagePull', 'GET https://blobs.test/1?signature=abc: 403');
const killed = { state: ended(137, 'OOMKilled') };

const deployment = (name: string, labels?: object) =>
  object('Deployment.apps', `apps/${name}`, { metadata: { labels }, spec: { replicas: 1 } });
const replicaSet = object('ReplicaSet.apps', 'apps/web-5d8f7', { metadata: ownedBy(deployment('web')) });

const pod = (name: string, container: object, metadata: object = {}, phase?: string): SourceEntry =>
  seen(0, made.pod(`apps/${name}`, container, { ...ownedBy(replicaSet), ...metadata }, phase));

const gone = (name: string): SourceEntry => made.gone(0, made.pod(`apps/${name}`));

/** The entries come one a second. */
function judge(entries: SourceEntry[], more = {}) {
  const timed = entries.map((entry, index) => ({ ...entry, at: at(index + 1) }));
  const recording = { ...made.recordingOf(100, seen(0, deployment('web')), seen(0, replicaSet), timed), ...more };
  return published(workloadsGuard.judge(recording, { settings: { helmreleases: [] } }));
}

const heldSince = (second: number, labels?: object) =>
  object('ConfigMap', 'apps/held', {
    metadata: { finalizers: ['example.com/hold'], deletionTimestamp: time(second), labels },
  });

describe('containers', () => {
  test.each<[string, SourceEntry[], RegExp]>([
    [
      'a crash loop',
      [pod('a', backingOff)],
      /^container main crashed repeatedly at 00:00:01 UTC, and has not recovered\n.*exit code 3/,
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

  test.each<[string, SourceEntry[]]>([
    [
      'a crash loop that ended',
      [pod('a', backingOff), pod('a', { ...running(5), restartCount: 2, lastState: ended(3) })],
    ],
    [
      'a loop that had ended long before the one read of its pod',
      [{ ...pod('a', { ...running(-3600), restartCount: 2, lastState: ended(3) }), by: 'list' } as SourceEntry],
    ],
    ['an image that came late', [pod('a', unpulled), pod('a', running())]],
    ['a pod that a good one replaced', [pod('a', unpulled), pod('b', running()), gone('a')]],
    [
      'a job whose next pod completed',
      [pod('a', killed, {}, 'Failed'), pod('b', { state: ended(0, 'Completed') }, {}, 'Succeeded')],
    ],
  ])('lists %s as recovered', (_, notes) => {
    const [overall, recovered] = judge(notes);
    expect([overall?.outcome, recovered?.outcome]).toEqual(['pass', 'pass']);
    expect(recovered?.timeline?.at(-1)?.what).toBe('recovered');
  });

  test('a container recovers though its pod is not done', () => {
    const job = ownedBy(object('Job.batch', 'apps/migrate'));
    expect(judge([pod('a', unpulled, job), pod('a', running(), job)])).toMatchObject([
      { outcome: 'pass' },
      { outcome: 'pass' },
    ]);
  });

  test.each<[string, SourceEntry[]]>([
    ['one restart', [pod('a', { ...running(), restartCount: 1, lastState: ended(1) })]],
    ['a pod that failed once and does not restart', [pod('a', { state: ended(1) }, {}, 'Failed')]],
    ['how a deleted pod ends', [pod('a', running()), pod('a', killed, { deletionTimestamp: time(2) }), gone('a')]],
  ])('says nothing of %s', (_, notes) => {
    expect(judge(notes).map(({ outcome }) => outcome)).toEqual(['pass']);
  });
});

describe('finalizers', () => {
  const held = (second: number) => seen(0, heldSince(second));

  test('warns once an object has been held for a minute, and names the finalizer', () => {
    expect(judge([held(0)])).toMatchObject([
      {
        subject: 'apps/configmap/held',
        outcome: 'warn',
        message: expect.stringContaining('1m40s on example.com/hold'),
      },
    ]);
    expect(judge([held(50)])).toMatchObject([{ outcome: 'pass' }]);
    expect(judge([held(0), made.gone(0, heldSince(0))])).toMatchObject([{ outcome: 'pass' }]);
  });

  test('does not pass over a kind that could not be listed', () => {
    const served: SourceEntry = {
      at: start,
      source: discoveryName,
      type: 'seen',
      key: 'secrets',
      data: { kind: 'Secret' },
    };
    const unlisted: SourceEntry = {
      at: start,
      source: sourceOfKind('secrets'),
      type: 'unreadable',
      reason: 'Forbidden',
      denied: true,
    };
    expect(judge([served, unlisted])).toMatchObject([
      { outcome: 'warn', message: expect.stringContaining('secrets: Forbidden') },
    ]);
  });
});

const expectedLabel = { 'kindguard/expected': 'true' };

const namespace = (metadata: object, ...conditions: object[]): SourceEntry =>
  seen(0, object('Namespace', 'apps', { metadata, status: { conditions } }));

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

  test.each<[string, SourceEntry[]]>([
    ['that went in the end', [...held, made.gone(0, object('Namespace', 'apps'))]],
    ['whose API has come back', [...held, namespace(deleting)]],
    ['that waits for its pods', [namespace({}), namespace(deleting, condition('NamespaceContentRemaining', 'pods'))]],
    ['that is expected to hang', [namespace({}), namespace({ ...deleting, labels: expectedLabel }, deadApi)]],
  ])('passes when it is one %s', (_, notes) => {
    expect(judge(notes)).toMatchObject([{ outcome: 'pass' }]);
  });

  test('passes while it has failed only for a moment', () => {
    expect(judge(held, { endedAt: at(5) })).toMatchObject([{ outcome: 'pass' }]);
  });
});

describe('the label kindguard/expected', () => {
  const labelled = (labels: object) => pod('a', backingOff, { labels });

  test.each<[string, SourceEntry[]]>([
    ['a pod', [labelled(expectedLabel)]],
    ['a pod that had a problem before', [labelled({}), labelled(expectedLabel)]],
    ["a pod's Deployment", [seen(0, deployment('web', expectedLabel)), labelled({})]],
    ["a pod's namespace", [namespace({ labels: expectedLabel }), labelled({})]],
    ['a stuck object', [seen(0, heldSince(2, expectedLabel))]],
    ["a stuck object's namespace", [namespace({ labels: expectedLabel }), seen(0, heldSince(2))]],
  ])('on %s silences the warning', (_, notes) => {
    expect(judge(notes)).toMatchObject([{ subject: 'all namespaces', outcome: 'pass' }]);
  });

  test.each<[string, SourceEntry[]]>([
    ['with another value', [labelled({ 'kindguard/expected': 'false' })]],
    ['on another Deployment', [seen(0, deployment('other', expectedLabel)), labelled({})]],
    ['on another pod of the workload', [labelled(expectedLabel), pod('b', backingOff)]],
  ])('%s does not', (_, notes) => {
    expect(judge(notes)).toMatchObject([{ subject: 'apps/deployment/web', outcome: 'warn' }]);
  });
});

test('a gap in the watch of pods is warned of with its time, and one in another watch is not', () => {
  const gap = (kind: string): SourceEntry => ({
    at: start,
    source: sourceOfKind(kind),
    type: 'gap',
    since: start,
    reason: 'expired',
  });
  expect(judge([gap('pods')])).toMatchObject([
    { outcome: 'warn', message: expect.stringMatching(/1 gap.*not seen\nFrom 00:00:00 UTC to 00:00:01 UTC: expired$/) },
  ]);
  expect(judge([gap('services')])).toMatchObject([{ outcome: 'pass' }]);
});

test('nothing passes on a recording with a flaw', () => {
  expect(judge([pod('a', unpulled), pod('a', running())], { flaw: 'killed' })).toMatchObject([
    { outcome: 'warn', message: 'could not be read: killed' },
  ]);
});
