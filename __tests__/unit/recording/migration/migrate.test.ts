import { describe, expect, test } from '@jest/globals';
import { guards } from '../../../../src/analysers/analysers.ts';
import { releaseState } from '../../../../src/analysers/flux/release-state.ts';
import { helmReleases } from '../../../../src/analysers/flux/releases.ts';
import { guardSettings } from '../../../../src/analysers/flux/rules.ts';
import { explain } from '../../../../src/causes/explain.ts';
import type { Event } from '../../../../src/kube/events.ts';
import { causeIn } from '../../../../src/kube/flux-phrases.ts';
import type { KubeObject } from '../../../../src/kube/objects.ts';
import type { SourceEntry } from '../../../../src/recording/entry.ts';
import type { Digests } from '../../../../src/recording/migration/digests.ts';
import { migrated } from '../../../../src/recording/migration/migrate.ts';
import type { Recording } from '../../../../src/recording/recording.ts';
import { at, causesIn, start, time } from '../../../support/cause-recordings.ts';
import { published } from '../../../support/findings.ts';
import { readTraces, recordingsFolder } from '../../../support/flux-traces.ts';
import { digest, oldRecording } from '../../../support/old-recordings.ts';
import { notesOf, recordingOf, type Untimed } from '../../../support/recordings.ts';

const opened = (...entries: SourceEntry[]) => migrated(oldRecording(100, ...entries));

function judged(name: string, recording: Recording) {
  const settings = guardSettings({ helmreleases: { select: ['demo'] } });
  return published(guards.find((guard) => guard.name === name)!.judge(recording, { settings }));
}

const unreadable = (source: string): SourceEntry => ({
  at: at(50),
  source,
  type: 'unreadable',
  reason: 'Forbidden',
  denied: true,
});

describe('Flux', () => {
  /** As the recorder of those formats noted it. */
  function asDigest(note: Untimed): Untimed {
    if (note.source === helmReleases.name)
      return {
        ...note,
        source: 'helmreleases',
        ...('data' in note && { data: releaseState(note.data as KubeObject) }),
      };
    const { involvedObject, reason, count = 1, message } = (note as { data: Event }).data;
    const remediation = message?.includes('uninstall remediation');
    const data = {
      name: 'apps/demo',
      uid: involvedObject.uid,
      reason,
      count,
      remediation,
      cause: causeIn(reason, message),
    };
    return { ...note, source: 'helmrelease-events', ...{ data } };
  }

  test.each(readTraces(recordingsFolder))('the guard says the same of $name as from whole objects', (trace) => {
    const notes = notesOf(trace);
    const old = recordingOf([
      { source: 'helmreleases', type: 'readable' },
      { source: 'helmrelease-events', type: 'readable' },
      ...notes.map(asDigest),
    ]);
    const whole = recordingOf([{ source: 'a', type: 'readable' }, { source: 'b', type: 'readable' }, ...notes]);
    expect(judged('helmreleases', migrated(old))).toEqual(judged('helmreleases', whole));
  });

  const conditions = [{ type: 'Ready', status: 'False', reason: 'InstallFailed', cause: 'it timed out' }];
  const release = digest('helmreleases', 1, 'uid', { name: 'apps/demo', conditions, history: [] });

  test.each(['helmreleases', 'helmrelease-events'])('the guard does not pass where %s could not be read', (source) => {
    expect(judged('helmreleases', opened(release, unreadable(source)))).toMatchObject([{ outcome: 'unknown' }]);
  });

  test('a HelmRelease that two sources kept is one cause', () => {
    const facts = { subject: 'apps/helmrelease/demo', group: 'helm.toolkit.fluxcd.io', resource: 'helmreleases' };
    const again = digest('custom-resources', 1, 'uid', { ...facts, conditions, hasStatus: true });
    expect(causesIn(opened(release, again))).toMatchObject([
      { subject: facts.subject, message: expect.stringContaining('it timed out') },
    ]);
  });
});

const podDigest = (
  name: string,
  container: Partial<Digests['pods']['containers'][number]> = {},
  more: Partial<Digests['pods']> = {},
) =>
  digest('pods', 0, name, {
    ...{ name: `shop/${name}`, workload: `shop/deployment/${name}`, ...more },
    containers: [{ name: 'main', restarts: 0, healthy: true, runningSince: time(0), ...container }],
  });

describe.each([
  [1, {}],
  [2, { node: 'worker', phase: 'Running', ready: false }],
])('the workloads guard, in format %i', (_, more) => {
  const down = { healthy: false, runningSince: undefined };
  test.each([
    ['crashed repeatedly', { restarts: 2, waiting: 'CrashLoopBackOff', exit: { code: 3, ranFor: 1000 } }],
    ['was OOM-killed', { exit: { code: 137, reason: 'OOMKilled', ranFor: 1000 } }],
    ['could not pull its image', { waiting: 'ErrImagePull', pull: { image: 'web:1', error: 'not found' } }],
  ])('warns of a container that %s', (what, container) => {
    expect(judged('workloads', opened(podDigest('web', { ...down, ...container }, more)))).toMatchObject([
      { subject: 'shop/deployment/web', outcome: 'warn', message: expect.stringMatching(`${what}.*has not recovered`) },
    ]);
  });

  test('passes a healthy pod, unless pods could not be read', () => {
    const healthy = podDigest('web', {}, { ...more, ready: true });
    expect(judged('workloads', opened(healthy))).toMatchObject([{ outcome: 'pass' }]);
    expect(judged('workloads', opened(healthy, unreadable('pods')))).toMatchObject([{ outcome: 'warn' }]);
  });
});

describe('finalizers', () => {
  const key = 'shop/configmap/held';
  const held = (more = {}) =>
    digest('finalizers', 90, key, { finalizers: ['example.com/hold'], due: time(10), ...more });

  test('a stuck object is a cause and a warning', () => {
    expect(causesIn(opened(held()))).toMatchObject([{ subject: key, reason: 'stuck-finalizer', isBlamed: true }]);
    expect(judged('workloads', opened(held()))).toMatchObject([
      { subject: key, message: expect.stringContaining('1m30s on example.com/hold') },
    ]);
  });

  test.each<[string, SourceEntry[]]>([
    ['is expected', [held({ expected: true })]],
    ['has gone', [held(), { at: at(95), source: 'finalizers', type: 'gone', key }]],
  ])('one that %s is neither', (_, entries) => {
    expect(causesIn(opened(...entries))).toEqual([]);
    expect(judged('workloads', opened(...entries))).toMatchObject([{ outcome: 'pass' }]);
  });

  test('a kind that could not be listed is stated', () => {
    const recording = opened({
      at: at(90),
      source: 'finalizers',
      type: 'seen',
      key: 'secrets',
      data: { unreadable: 'Forbidden' },
    });
    expect(explain(recording).explanation.unread).toContain('secrets: Forbidden');
    expect(judged('workloads', recording)).toMatchObject([
      { outcome: 'warn', message: expect.stringContaining('secrets: Forbidden') },
    ]);
  });
});

describe('requests', () => {
  const pods = ['one', 'two'].map((name) => podDigest(name, {}, { node: 'worker', phase: 'Running', ready: true }));
  const by = (podUid: string) => ({ user: `system:serviceaccount:shop:${podUid}`, program: 'manager', podUid });
  const target = {
    group: '',
    resource: 'configmaps',
    namespace: 'shop',
    name: 'a',
    count: 40,
    firstAt: start,
    lastAt: at(95),
    lastGap: 3000,
  };
  const refusal = {
    ...target,
    type: 'refusal',
    by: by('one'),
    verb: 'update',
    code: 403,
    isUnauthorised: true,
    message: 'is forbidden',
  } as const;
  const causesOf = (data: Digests['requests']) => causesIn(opened(...pods, digest('requests', 96, 'key', data)));

  test('a refusal keeps its count and its time', () => {
    expect(causesOf(refusal)).toMatchObject([
      {
        reason: 'forbidden',
        subject: 'shop/deployment/one',
        since: start,
        active: true,
        message: expect.stringContaining('40 times'),
      },
    ]);
  });

  test('a refusal that was mended is over', () => {
    expect(causesOf({ ...refusal, lastAt: at(50), succeededAt: at(51) })).toEqual([]);
  });

  test.each([1, 2])('a rewriting keeps its count and its %i writers', (count) => {
    const writers = ['one', 'two'].slice(0, count).map(by);
    const message = `it is rewritten without end, 200 times in 1m35s, by ${count > 1 ? 'deployment/one, deployment/two, which undo each other' : 'deployment/one'}`;
    expect(causesOf({ ...target, type: 'rewriting', count: 200, writers })).toMatchObject([
      { subject: 'shop/configmap/a', active: true, message },
    ]);
  });
});

test("the webhooks guard reads an old journal's counts", () => {
  const data = { server: 1, webhooks: { 'validating hook.example.com': { skipped: 2 } } };
  const source = 'webhook-failures';
  const recording = opened(
    { at: start, source, type: 'readable' },
    { at: at(5), source, type: 'seen', key: '1', data },
  );
  expect(judged('webhooks', recording)).toMatchObject([
    { subject: 'hook.example.com', message: expect.stringContaining('2 requests') },
  ]);
});
