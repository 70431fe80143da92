import { describe, expect, test } from '@jest/globals';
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

test('nothing passes on a recording with a flaw', () => {
  expect(judge([pod('a', unpulled), pod('a', running())], { flaw: 'killed' })).toMatchObject([
    { outcome: 'warn', message: 'could not be read: killed' },
  ]);
});
