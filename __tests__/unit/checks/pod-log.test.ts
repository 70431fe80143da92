import { describe, expect, test } from '@jest/globals';
import { logLimit, readPodLog, unreadOnNode } from '../../../src/checks/pod-log.ts';
import { ApiError, type Api, type RequestOptions } from '../../../src/kube/api.ts';
import type { Pod } from '../../../src/kube/pods.ts';

const ended = { terminated: { exitCode: 1 } };
const request = { wanted: ['first words', 'never said'], signal: new AbortController().signal };

const podWith = (status: object) =>
  ({
    metadata: { name: 'web', namespace: 'apps', uid: '1' },
    spec: { nodeName: 'worker' },
    status: { containerStatuses: [{ name: 'app', restartCount: 0, state: { running: {} }, ...status }] },
  }) as Pod;

function serving(log: (previous: boolean) => Iterable<Buffer>, index: () => string = () => ''): Api {
  const stream = (_: string, { query }: RequestOptions, read: (body: Iterable<Buffer>) => Promise<unknown>) =>
    Promise.resolve().then(() => read(log(Boolean(query?.previous))));
  return { stream, text: () => Promise.resolve().then(index) } as unknown as Api;
}

test('a log longer than any string is searched whole, and its end is kept', async () => {
  const block = Buffer.from(`${'x'.repeat(1023)}\n`.repeat(1024));
  const pieces = [
    Buffer.from('first w'),
    Buffer.from('ords\n'),
    ...Array<Buffer>(520).fill(block),
    Buffer.from('end\n'),
  ];
  const log = await readPodLog(
    serving(() => pieces),
    podWith({}),
    request,
  );
  expect(log).toMatchObject({ isCut: true, found: new Set(['first words']), unread: [] });
  expect(log?.text.length).toBeLessThanOrEqual(logLimit + 2);
  expect(log?.text.slice(0, 1026)).toBe(`…\n${'x'.repeat(1023)}\n`);
  expect(log?.text.slice(-6)).toBe('x\nend\n');
}, 60_000);

describe('runs that cannot be read', () => {
  const both = serving((previous) => [Buffer.from(previous ? 'before\n' : 'now\n')]);
  const removed = serving((previous) => [
    Buffer.from(previous ? 'unable to retrieve container logs for containerd://1' : 'now\n'),
  ]);

  test.each<[string, Api, object, number]>([
    ['one restart', both, { restartCount: 1, lastState: ended }, 0],
    ['a first run that waits for its restart', both, { state: { waiting: {} }, lastState: ended }, 0],
    ['a second run that waits for its restart', both, { restartCount: 1, state: { waiting: {} }, lastState: ended }, 1],
    ['a previous run that the kubelet removed', removed, { restartCount: 1, lastState: ended }, 1],
    ['a restart that the status has forgotten', both, { restartCount: 1 }, 1],
  ])('after %s', async (_, api, status, count) => {
    expect((await readPodLog(api, podWith(status), request))?.unread).toHaveLength(count);
  });
});

describe("the node's files", () => {
  const reasonsOf = (index: () => string) =>
    unreadOnNode(
      serving(() => [], index),
      podWith({}),
      request,
    );
  const listing =
    (...names: string[]) =>
    () =>
      names.map((name) => `<a href="${name}">${name}</a>`).join('\n');

  test.each([
    [['0.log'], []],
    [['0.log', '0.log.20260101-100000.gz'], ['the kubelet has rotated the log of container app']],
    [['0.log', '1.log'], ['container app has just restarted']],
  ])('%j', async (names, reasons) => {
    expect(await reasonsOf(listing(...names))).toEqual(reasons);
  });

  test('do not count as whole when they cannot be listed', async () => {
    const forbidden = () => {
      throw new ApiError(403, { message: 'nodes/proxy' });
    };
    await expect(reasonsOf(forbidden)).rejects.toThrow('does not say whether it was rotated');
    await expect(reasonsOf(listing())).rejects.toThrow('holds no log');
  });
});
