import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, expect, test } from '@jest/globals';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { poll } from '../../../src/base/poll.ts';
import { Api } from '../../../src/kube/api.ts';
import type { KubeObject } from '../../../src/kube/objects.ts';
import { openReaders } from '../../../src/recording/readers.ts';
import { watchedSource } from '../../../src/recording/watched-source.ts';

const cleanUps: (() => void)[] = [];
afterEach(() => cleanUps.splice(0).forEach((cleanUp) => cleanUp()));

/** A server of one kind, with the faults that a real one shows only after hours, or never on demand. */
async function followed(isPlentiful?: true) {
  const faults = { silent: false, oldest: 0, watchCode: 200 };
  const changes: { type: string; object: KubeObject }[] = [];
  const objects = new Map<string, KubeObject>();
  let watch: ServerResponse | undefined;
  const send = (change: object) => watch?.write(`${JSON.stringify(change)}\n`);

  const server = createServer((request, response) => {
    const query = new URL(request.url!, 'http://localhost').searchParams;
    if (!query.has('watch')) {
      response.end(
        JSON.stringify({ items: [...objects.values()], metadata: { resourceVersion: `${changes.length}` } }),
      );
    } else if (faults.watchCode !== 200) {
      response.writeHead(faults.watchCode).end('refused');
    } else {
      (watch = response).flushHeaders();
      const from = Number(query.get('resourceVersion'));
      if (from < faults.oldest) send({ type: 'ERROR', object: { code: 410, reason: 'Expired', message: 'too old' } });
      else changes.slice(from).forEach(send);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const config = new KubeConfig();
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  config.loadFromClusterAndUser({ name: 'fake', server: address, skipTLSVerify: true }, { name: 'nobody' });

  const source = watchedSource({
    name: 'things',
    path: '/things',
    isPlentiful,
    complete: ({ metadata }) => metadata.labels?.state ?? '',
  });
  const journal: string[] = [];
  const readers = openReaders(new Api(config), [source], (entry) => {
    const { type, key, data, by } = { key: '', data: '', by: '', ...entry };
    journal.push([type, key, data, by].filter(Boolean).join(' '));
  });
  const over = new AbortController();
  cleanUps.push(() => {
    over.abort();
    server.close().closeAllConnections();
  });
  void readers.follow(over.signal);
  await readers.catchUp(over.signal);
  await poll({ within: 5000, every: 5, signal: over.signal }, () =>
    Promise.try(() => expect(journal).toEqual(['readable'])),
  );

  return {
    faults,
    reset: () => watch?.destroy(),
    change: (uid: string, state: string, type = 'MODIFIED') => {
      const object = { metadata: { name: uid, uid, resourceVersion: `${changes.length + 1}`, labels: { state } } };
      changes.push({ type, object });
      if (type === 'DELETED') objects.delete(uid);
      else objects.set(uid, object);
      if (!faults.silent) send({ type, object });
    },
    /** What was noted since the last call, apart from short losses of the connection. */
    noted: async () => {
      await readers.catchUp(over.signal);
      return journal
        .splice(0)
        .join(', ')
        .replace(/^readable(, )?/, '')
        .replace('unreadable, readable, ', '');
    },
  };
}

test('a catch-up has seen every change, and one that alters nothing is left out', async () => {
  const { change, noted } = await followed();
  for (const state of ['up', 'up', 'down', 'up']) change('a', state);
  expect(await noted()).toBe('seen a up, seen a down, seen a up');
  change('a', 'up', 'DELETED');
  expect(await noted()).toBe('gone a');
});

test.each(['reset', 'silent'])('a connection that goes %s is resumed with no gap', async (fault) => {
  const { faults, reset, change, noted } = await followed();
  faults.silent = true;
  if (fault === 'reset') reset();
  change('a', 'down');
  change('a', 'up');
  expect(await noted()).toBe('seen a down, seen a up');
});

test('an expired version is a gap, after which only what differs is noted', async () => {
  const { faults, reset, change, noted } = await followed();
  for (const uid of ['same', 'changed', 'deleted']) change(uid, 'up');
  await noted();
  Object.assign(faults, { silent: true, oldest: 5 });
  change('changed', 'down');
  change('deleted', 'up', 'DELETED');
  reset();
  expect(await noted()).toBe('gap, gone deleted relist, seen changed down relist');
});

test('a watch that is refused is unreadable, though lists succeed', async () => {
  const { faults, reset, change, noted } = await followed();
  faults.watchCode = 403;
  reset();
  change('a', 'up');
  expect(await noted()).toMatch(/unreadable$/);
});

test('the deletion of what is plentiful does not hold up a catch-up', async () => {
  const { faults, change, noted } = await followed(true);
  change('a', 'up');
  expect(await noted()).toBe('seen a up');
  faults.silent = true;
  change('a', 'up', 'DELETED');
  expect(await noted()).toBe('');
});
