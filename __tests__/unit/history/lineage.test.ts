import { describe, expect, test } from '@jest/globals';
import { seenEvents } from '../../../src/history/events.ts';
import { targetOf } from '../../../src/history/requests/requests.ts';
import {
  at,
  backingOff,
  causesIn,
  changed,
  gone,
  object,
  ownedBy,
  pod,
  recordingOf,
  seen,
  type Made,
} from '../../support/cause-recordings.ts';

const broken = { status: { conditions: [{ type: 'Ready', status: 'False', message: 'the disk is missing' }] } };
const ready = { status: { conditions: [{ type: 'Ready', status: 'True' }] } };
const expected = { metadata: { labels: { 'kindguard/expected': 'true' } } };

const eventAbout = ({ apiVersion, kind, metadata }: Made) =>
  object('Event', 'shop/event', { type: 'Warning', reason: 'Odd', involvedObject: { apiVersion, kind, ...metadata } });

describe('a namesake that is created later', () => {
  const first = object('Cluster.example.com', 'shop/a', broken);
  const second = changed(first, { metadata: { uid: 'second' } });

  test('has its own problem, from its own creation', () => {
    const causes = causesIn(recordingOf(100, seen(0, first), gone(40, first), seen(41, second)));
    expect(causes).toMatchObject([{ uid: 'second', since: at(41), isBlamed: true }]);
  });

  test('is not expected to be broken because the first was', () => {
    const recording = recordingOf(100, seen(0, changed(first, expected)), gone(40, first), seen(41, second));
    expect(causesIn(recording)).toMatchObject([{ uid: 'second' }]);
  });

  test("does not own the first one's pods", () => {
    const orphan = pod('shop/a-0', backingOff, ownedBy(first));
    const recording = recordingOf(100, seen(0, first), seen(1, orphan), gone(40, first), seen(41, second));
    expect(causesIn(recording)[0]).toMatchObject({ uid: 'second', reason: 'resource-not-ready' });
  });

  test('is not what a late Event or an earlier request was about', () => {
    const recording = recordingOf(100, seen(0, first), gone(40, first), seen(41, second), seen(50, eventAbout(first)));
    const target = { group: 'example.com', resource: 'clusters', namespace: 'shop', name: 'a' };
    expect(seenEvents(recording)).toMatchObject([{ object: { uid: first.metadata.uid } }]);
    expect([20, 60].map((second) => targetOf(recording, target, at(second)).uid)).toEqual([
      first.metadata.uid,
      'second',
    ]);
  });
});

describe('objects of one kind and name in two groups', () => {
  const [ours, theirs] = [
    object('Cluster.example.com', 'shop/a', broken),
    object('Cluster.example.org', 'shop/a', broken),
  ];
  const uidsOf = (...entries: ReturnType<typeof seen>[]) =>
    causesIn(recordingOf(100, seen(0, ours), entries)).flatMap(({ uid, isBlamed }) => (isBlamed ? uid : []));

  test('are two causes', () => {
    expect(uidsOf(seen(1, theirs))).toEqual([ours.metadata.uid, theirs.metadata.uid]);
  });

  test.each([
    ['is ready', [seen(1, changed(theirs, ready))]],
    ['is expected to be broken', [seen(1, changed(theirs, expected))]],
    ['is deleted', [seen(1, changed(theirs, ready)), gone(5, theirs)]],
    ['is created after the deletion of the first', [gone(50, ours), seen(51, changed(theirs, ready))]],
  ])('one stays a cause when the other %s', (_, entries) => {
    expect(uidsOf(...entries)).toEqual([ours.metadata.uid]);
  });

  test('each has its own Events', () => {
    expect(seenEvents(recordingOf(100, seen(0, ours), seen(0, theirs), seen(5, eventAbout(ours))))).toMatchObject([
      { object: { uid: ours.metadata.uid } },
    ]);
  });

  test('a custom kind called Deployment does not swallow the StatefulSet that it owns', () => {
    const custom = object('Deployment.example.com', 'shop/a', ready);
    const set = object('StatefulSet.apps', 'shop/db', { metadata: ownedBy(custom), spec: { replicas: 1 } });
    const recording = recordingOf(
      100,
      seen(0, custom),
      seen(0, set),
      seen(1, pod('shop/db-0', backingOff, ownedBy(set))),
    );
    expect(causesIn(recording)).toMatchObject([{ subject: 'shop/statefulset/db' }]);
  });
});
