import { describe, expect, test } from '@jest/globals';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import { Refusal, type Answer } from '../../../src/replay/answer.ts';
import { answerTo } from '../../../src/replay/api.ts';
import { valuesAt } from '../../../src/replay/json-path.ts';
import { snapshotOf } from '../../../src/replay/snapshot.ts';
import { age } from '../../../src/replay/tables/columns.ts';
import * as made from '../../support/cause-recordings.ts';
import { at, changed, gone, object, pod, recordingOf, seen, time } from '../../support/cause-recordings.ts';
import { served } from '../../support/replay.ts';

const kinds = served('Pod', 'Secret', 'CustomResourceDefinition.apiextensions.k8s.io');
const pods = '/api/v1/namespaces/shop/pods';

function ask(entries: SourceEntry[], second: number, url: string, more: object = {}): Answer {
  const { pathname: path, searchParams: query } = new URL(url, 'https://127.0.0.1');
  const snapshot = snapshotOf(recordingOf(600, kinds, entries), at(second));
  try {
    return answerTo(snapshot, { method: 'GET', path, query, accept: '', body: Buffer.alloc(0), ...more });
  } catch (error) {
    if (error instanceof Refusal) return error.answer;
    throw error;
  }
}

const parsed = ({ body }: Answer) =>
  JSON.parse(String(body)) as { items: made.Made[]; rows: { cells: unknown[] }[]; message: string; status: unknown };
const uids = (answer: Answer) => parsed(answer).items.map(({ metadata }) => metadata.uid);
const asTable = { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io,application/json' };

describe('the moment', () => {
  const [first, second] = ['first', 'second'].map((uid) => pod('shop/web', made.running(), { uid })) as [
    made.Made,
    made.Made,
  ];
  const late = pod('shop/late', made.running(), { uid: 'late', creationTimestamp: time(35) });
  const entries = [seen(10, first), gone(20, first), seen(30, second), { ...seen(50, late), by: 'relist' as const }];

  test.each([
    [9, []],
    [10, ['first']],
    [20, []],
    [34, ['second']],
    [35, ['late', 'second']],
  ])('at second %d there are %j', (second, wanted) => expect(uids(ask(entries, second, pods))).toEqual(wanted));

  test('a custom kind is served only while its CRD exists', () => {
    const definition = object('CustomResourceDefinition.apiextensions.k8s.io', 'toys.a.example', {
      spec: { versions: [{ name: 'v1' }] },
    });
    const entries = [...served('Toy.a.example'), seen(10, definition), gone(20, definition)];
    const isServed = (second: number) => String(ask(entries, second, '/apis').body).includes('a.example');
    expect([5, 15, 25].map(isServed)).toEqual([false, true, false]);
  });

  test.each<[SourceEntry, string]>([
    [{ at: at(11), source: 'objects/pods', type: 'unreadable', reason: 'denied', denied: true }, 'could not be read'],
    [{ at: at(13), source: 'objects/pods', type: 'gap', since: at(11), reason: 'too old' }, 'had a gap'],
    [{ at: at(13), source: 'objects/pods', type: 'thinned' }, 'were dropped'],
  ])('what was not seen is a warning: %j', (entry, words) => {
    const all = [...entries, entry, { at: at(14), source: 'objects/pods', type: 'readable' as const }];
    for (const url of [pods, `${pods}/web`, `${pods}/none`])
      expect(ask(all, 12, url).warnings).toEqual([expect.stringContaining(words)]);
    expect(ask(all, 15, pods).warnings).toEqual([]);
  });

  test('a kind that was not recorded is an error, and no empty list', () => {
    const answer = ask(served('Lease.coordination.k8s.io').slice(0, 1), 5, '/apis/coordination.k8s.io/v1/leases');
    expect([answer.code, parsed(answer).message]).toEqual([404, 'leases.coordination.k8s.io were not recorded']);
  });
});

test("Helm's records are among the Secrets", () => {
  const entries = [seen(1, made.helmRecord('shop/web', 'failed')), seen(1, object('Secret', 'shop/login'))];
  expect(uids(ask(entries, 5, '/api/v1/secrets?fieldSelector=type=helm.sh/release.v1'))).toEqual([
    'Secret shop/sh.helm.release.v1.web.v1',
  ]);
});

test.each([
  ['', ['ADDED']],
  ['&resourceVersion=0', ['ADDED']],
  ['&resourceVersion=7', []],
  ['&labelSelector=app', []],
  ['&resourceVersion=7&sendInitialEvents=true', ['ADDED', 'BOOKMARK']],
])('a watch with "%s" gives %j, and stays open', (query, types) => {
  const { body, staysOpen } = ask([seen(1, pod('shop/web'))], 5, `${pods}?watch=true${query}`);
  expect([String(body).match(/(?<=^\{"type":")\w+/gm) ?? [], staysOpen]).toEqual([types, true]);
});

test.each([
  ['DELETE', `${pods}/web`, 'It is read-only'],
  ['POST', '/api/v1/namespaces', 'It is read-only'],
  ['GET', `${pods}/web/exec`, 'so exec cannot work'],
  ['GET', '/api/v1/nodes/worker/proxy/metrics', 'so proxy cannot work'],
])('%s %s is refused', (method, url, words) =>
  expect(ask([], 5, url, { method })).toMatchObject({ code: 403, body: expect.stringContaining(words) }),
);

test.each([
  [{ verb: 'watch' }, true],
  [{ verb: 'delete' }, false],
  [{ verb: 'get', subresource: 'exec' }, false],
])('a review of %j in JSON gives %j', (resourceAttributes, allowed) => {
  const request = { method: 'POST', body: Buffer.from(JSON.stringify({ spec: { resourceAttributes } })) };
  const answer = ask([], 5, '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', request);
  expect(parsed(answer).status).toMatchObject({ allowed });
});

describe('logs', () => {
  const web = pod('shop/web');
  const piece = (run: number, seconds: number[], unread?: string): SourceEntry => ({
    ...{ at: at(60), source: 'logs', type: 'added', key: `web/${run}` },
    data: {
      ...{ uid: web.metadata.uid, container: 'main', run, unread },
      ...{ lines: seconds.map((second) => `line ${second}`), times: seconds.map(at) },
    },
  });
  const entries = [
    seen(0, pod('shop/web', made.waiting('ImagePullBackOff'))),
    seen(1, web),
    seen(10, pod('shop/web', { ...made.backingOff, restartCount: 0 })),
    seen(20, pod('shop/web', { ...made.running(20), restartCount: 1, lastState: made.ended(3) })),
    piece(0, [2, 4, 6]),
    piece(1, [21, 22, 30]),
    gone(40, web),
  ];
  const log = (second: number, query: string) => ask(entries, second, `${pods}/web/log?${query}`);

  test.each([
    [5, '', 'line 2\nline 4\n'],
    [15, '', 'line 2\nline 4\nline 6\n'],
    [15, 'previous=true&tailLines=1', 'line 6\n'],
    [25, 'previous=true&tailLines=1', 'line 6\n'],
    [25, 'tailLines=0', ''],
    [25, 'tailLines=9&previous=false', 'line 21\nline 22\n'],
    [25, 'sinceSeconds=3', 'line 22\n'],
    [25, `sinceTime=${time(22)}&timestamps=true`, `${time(22).replace('Z', '000000Z')} line 22\n`],
    [25, 'limitBytes=4', 'line'],
  ])('at second %d, "%s" gives %j', (second, query, text) => expect(String(log(second, query).body)).toBe(text));

  test.each([
    [0, '', 'is waiting to start: trying and failing to pull image'],
    [5, 'previous=true', 'previous terminated container "main" in pod "web" not found'],
    [5, 'container=other', 'container other is not valid for pod web'],
    [5, 'tailLines=some', 'tailLines must be a whole number'],
    [45, '', 'pods "web" not found'],
  ])('at second %d, "%s" is refused', (second, query, words) =>
    expect(parsed(log(second, query)).message).toContain(words),
  );

  test('following ends only for a run that has', () =>
    expect([5, 15, 25].map((second) => log(second, 'follow=true').staysOpen)).toEqual([true, false, true]));

  test('one that was not read does not look empty or whole', () => {
    const logOf = (entry: SourceEntry) => ask([seen(1, web), entry], 50, `${pods}/web/log`);
    expect(parsed(logOf(piece(0, [], 'it was gone'))).message).toBe('this log was not recorded: it was gone');
    expect(logOf(piece(0, [2], 'a flood')).warnings).toEqual(['this log may be incomplete: a flood']);
    const path = 'kube-system/pods/etcd-worker/log';
    const answer = ask([seen(1, pod('kube-system/etcd-worker'))], 5, `/api/v1/namespaces/${path}`);
    expect(parsed(answer).message).toContain('Look under pods/kube-system/');
  });
});

describe("a pod's row", () => {
  const withInit = (base: made.Made, status: object, restartPolicy?: string) =>
    changed(base, {
      spec: { containers: [{ name: 'main' }], initContainers: [{ name: 'init', restartPolicy }] },
      status: { ...(base as { status?: object }).status, initContainerStatuses: [{ name: 'init', ...status }] },
    });
  const created = { creationTimestamp: time(0) };
  const pending = pod('shop/web', made.waiting('PodInitializing'), created, 'Pending');
  const deleted = { ...created, deletionTimestamp: time(5) };

  test.each([
    [pod('shop/web', made.backingOff, created), '0/1 CrashLoopBackOff 1 (2m29s ago)'],
    [pod('shop/web', { state: made.ended(137, '') }, created), '0/1 ExitCode:137 0'],
    [pod('shop/web', made.running(), deleted), '1/1 Terminating 0'],
    [pod('shop/web', { state: made.ended(0, 'Completed') }, deleted, 'Succeeded'), '0/1 Completed 0'],
    [withInit(pending, made.backingOff), '0/1 Init:CrashLoopBackOff 1 (2m29s ago)'],
    [withInit(pending, made.waiting('PodInitializing')), '0/1 Init:0/1 0'],
    [withInit(pending, { state: made.ended(0, 'Completed'), restartCount: 2 }), '0/1 PodInitializing 0'],
    [
      withInit(pod('shop/web', made.running(), created), { ...made.running(), started: true }, 'Always'),
      '2/2 Running 0',
    ],
  ])('%# is as the server prints it, with ages from the moment', (given, cells) => {
    const [row] = parsed(ask([seen(1, given)], 150, pods, asTable)).rows;
    expect(row?.cells.slice(0, 5).join(' ')).toBe(`web ${cells} 2m30s`);
  });
});

test.each([
  [-1, '0s'],
  [119, '119s'],
  [120, '2m'],
  [599, '9m59s'],
  [10_799, '179m'],
  [10_860, '3h1m'],
  [172_799, '47h'],
  [180_000, '2d2h'],
  [800 * 86_400, '2y70d'],
])('%d seconds are %s', (seconds, text) => expect(age(time(0), at(seconds))).toBe(text));

test.each([
  ['.list[*].n', [1, 2]],
  ['.list[-1].n', [2]],
  ['.list[?(@.type == "a.b")].n', [1]],
  [".list[?(@.type!='a.b')].n", [2]],
  ['.list[?(@.n==2)].type', ['c']],
  [String.raw`.map.a\.b/c`, ['x']],
  [".map['a.b/c']", ['x']],
  ['.map.constructor', []],
  ['.list[0:1]', []],
])('the path %s leads to %j', (path, values) => {
  const list = [
    { type: 'a.b', n: 1 },
    { type: 'c', n: 2 },
  ];
  expect(valuesAt({ list, map: { 'a.b/c': 'x' } }, path)).toEqual(values);
});
