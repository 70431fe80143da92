import { appendFileSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import { poll } from '../../../src/base/poll.ts';
import { ApiError, type Api, type RequestOptions } from '../../../src/kube/api.ts';
import type { Note, SourceEntry } from '../../../src/recording/entry.ts';
import { createNotes, type Scope } from '../../../src/recording/source.ts';
import { logs } from '../../../src/recording/sources/logs/logs.ts';
import type { LogPiece } from '../../../src/recording/sources/logs/runs.ts';
import type { Session } from '../../../src/session/session.ts';

const cleanUps: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0)) await cleanUp();
});

const running = { state: { running: { startedAt: '2026-01-05T10:00:00Z' } } };
const ended = { state: { terminated: { exitCode: 1 } } };

/** The node's script runs for real, in a folder that stands for /var/log/pods. */
function open({
  api = {},
  session = {},
  ...more
}: { api?: object; session?: Partial<Session>; readSecrets?: Scope['readSecrets'] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'kindguard-logs-'));
  const docker = `#!/bin/bash\nshift 3\nexec "\${@//\\/var\\/log\\/pods/${folder.replaceAll('/', '\\/')}}"\n`;
  writeFileSync(join(folder, 'docker'), docker, { mode: 0o755 });
  const notes: Note<LogPiece>[] = [];
  let tell: (entry: SourceEntry<never>) => void = () => undefined;
  const scope = {
    env: { PATH: `${folder}:${process.env.PATH ?? ''}` },
    session: { state: 'ready', nodes: [{ name: 'node', role: 'worker' }], ...session } as Session,
    readSecrets: () => Promise.resolve(),
    listen: (_: unknown, listener: typeof tell) => void (tell = listener),
    ...more,
  } as unknown as Scope;
  const reader = logs.open(
    api as Api,
    createNotes((note) => notes.push(note)),
    scope,
  );
  const over = new AbortController();
  let following: Promise<void> | undefined;
  cleanUps.push(async () => {
    over.abort();
    await following;
    rmSync(folder, { recursive: true });
  });
  let clock = Date.now();
  const file = join(folder, 'shop_api_u-1/main/0.log');
  const written = () => notes.flatMap((note) => (note.type === 'added' ? note.data : []));
  return {
    folder,
    file,
    written,
    latest: () => written().at(-1),
    lines: () => written().flatMap(({ lines }) => lines),
    follow: () => void (following = reader.follow(over.signal)),
    catchUp: () => reader.catchUp(over.signal),
    eventually: (check: () => void) =>
      poll({ within: 10_000, every: 20, signal: over.signal }, () => Promise.resolve().then(check)),
    pod(state: object, namespace = 'shop', name = 'api') {
      const status = { containerStatuses: [{ name: 'main', restartCount: 0, ...state }] };
      const data = { metadata: { namespace, name }, spec: { nodeName: 'node' }, status } as never;
      tell({ at: Date.now(), source: 'objects/pods', type: 'seen', key: 'u-1', data });
    },
    podGone: () => tell({ at: Date.now(), source: 'objects/pods', type: 'gone', key: 'u-1' }),
    log(lines: string[], path = file) {
      mkdirSync(dirname(path), { recursive: true });
      appendFileSync(path, lines.map((line) => `${new Date(clock++).toISOString()} stdout F ${line}\n`).join(''));
    },
  };
}

describe("from a node's files", () => {
  test('the end of a log is read after its pod and its folder are gone', async () => {
    const node = open();
    node.pod(running);
    node.log(['starting']);
    node.follow();
    await node.catchUp();
    node.log(['ERROR: no table']);
    rmSync(dirname(node.file), { recursive: true });
    node.podGone();
    await node.eventually(() => expect(node.lines()).toEqual(['starting', 'ERROR: no table']));
  });

  test('a rotation loses nothing', async () => {
    const node = open();
    node.pod(running);
    node.log(['ERROR: try 1']);
    node.follow();
    await node.catchUp();
    node.log(['ERROR: try 2']);
    renameSync(node.file, `${node.file}.20260105-100211`);
    node.log(['ERROR: try 3']);
    await node.catchUp();
    expect(node.lines()).toEqual(['ERROR: try 1', 'ERROR: try 2', 'ERROR: try 3']);
  });

  test('with no follow, a second read counts nothing twice', async () => {
    const node = open();
    node.pod(running);
    for (const count of [1, 2]) {
      node.log([`ERROR: try ${count}\0`]);
      await node.catchUp();
      expect(node.lines()).toHaveLength(count);
    }
  });

  test('of a flood the start and the end are read, and the run says so', async () => {
    const node = open();
    node.pod(ended);
    node.log(['ERROR: first', ...Array<string>(100_000).fill('working'), 'FATAL: disk on fire']);
    await node.catchUp();
    expect(node.lines().filter((line) => line !== 'working')).toEqual(['ERROR: first', 'FATAL: disk on fire']);
    expect(node.latest()?.unread).toMatch(/passed over/);
  });

  test('a log that was never found is not silence', async () => {
    const node = open();
    node.pod(ended);
    await node.catchUp();
    expect(node.latest()).toMatchObject({ lines: [], unread: 'its log was gone before it could be read' });
  });

  test("the control plane is read only once it has ended, under its mirror pod's uid", async () => {
    const node = open();
    node.log(['FATAL: no quorum'], join(node.folder, 'kube-system_etcd-node_0a1b/main/0.log'));
    node.pod(running, 'kube-system', 'etcd-node');
    await node.catchUp();
    expect(node.written()).toEqual([]);
    node.pod(ended, 'kube-system', 'etcd-node');
    await node.catchUp();
    expect(node.written()).toMatchObject([{ uid: 'u-1', lines: ['FATAL: no quorum'] }]);
  });

  test('a run is written only when it has said more', async () => {
    const node = open();
    node.pod(running);
    for (const line of ['one', 'two', 'three']) {
      node.log([line]);
      await node.catchUp();
      await node.catchUp();
    }
    expect(node.written().map(({ lines }) => lines)).toEqual([['one'], ['two'], ['three']]);
  });

  test("Docker's failure is the reason", async () => {
    const node = open();
    writeFileSync(join(node.folder, 'docker'), '#!/bin/sh\necho "No such container: node" >&2; exit 1');
    await expect(node.catchUp()).rejects.toThrow('the node node did not give its logs: No such container: node');
  });
});

describe('through the API', () => {
  const session = { nodes: [] };

  test('the run before a restart is read as the previous one, and lines that come again are passed over', async () => {
    const current = ['2026-01-05T10:02:11.1Z ERROR: try 1\n'];
    const text = (_: string, __: string, { query }: RequestOptions) =>
      Promise.resolve(query?.previous ? '2026-01-05T10:02:10Z panic: nil map\n' : current.join(''));
    const cluster = open({ api: { text }, session });
    cluster.pod({ ...running, lastState: ended.state, restartCount: 1 });
    await cluster.catchUp();
    current.push('2026-01-05T10:02:11.1002Z ERROR: try 2\n');
    await cluster.catchUp();
    expect(cluster.written()).toMatchObject([
      { run: 0, lines: ['panic: nil map'], times: [Date.parse('2026-01-05T10:02:10Z')] },
      { run: 1, lines: ['ERROR: try 1'] },
      { run: 1, lines: ['ERROR: try 2'] },
    ]);
  });

  test('the end of a log is read, where one answer cannot hold it', async () => {
    const line = (second: number, words: string) => `2026-01-05T10:02:${second}Z ${words}\n`;
    const text = (_: string, __: string, { query }: RequestOptions) => {
      const flood = line(10, 'x'.repeat(Number(query?.limitBytes) - 45)) + line(11, 'password=hunter2');
      const rest = line(11, 'password=hunter2') + line(12, 'panic: nil map');
      return Promise.resolve(query?.sinceTime ? rest : flood.slice(0, Number(query?.limitBytes) + 10));
    };
    const cluster = open({ api: { text }, session });
    cluster.pod(ended);
    await cluster.catchUp();
    expect(cluster.lines().slice(1)).toEqual(['password=hunter2', 'panic: nil map']);
  });

  test('a refusal is thrown', async () => {
    const refusal = new ApiError(403, { message: 'pods/log is forbidden' });
    const cluster = open({ api: { text: () => Promise.reject(refusal) }, session });
    cluster.pod(running);
    await expect(cluster.catchUp()).rejects.toBe(refusal);
  });
});

test.each([
  ['diagnostics is "never"', { session: { diagnostics: 'never' as const } }],
  ['record --logs', { session: { withoutLogs: true } }],
  ['secrets is forbidden', { readSecrets: () => Promise.reject(new Error('secrets is forbidden')) }],
])('nothing is kept, and the reason is given: %s', async (reason, options) => {
  const node = open(options);
  node.pod(ended);
  node.log(['ERROR: no table']);
  node.follow();
  await expect(node.catchUp()).rejects.toThrow(reason);
  expect(node.written()).toEqual([]);
});
