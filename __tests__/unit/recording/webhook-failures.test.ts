import { EventEmitter } from 'node:events';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import type { Api } from '../../../src/kube/api.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import { createNotes, type Scope } from '../../../src/recording/source.ts';
import { webhookFailures } from '../../../src/recording/sources/webhook-failures.ts';

const now = jest.spyOn(Date, 'now');
let stop = new AbortController();
beforeEach(() => void (stop = new AbortController()));
afterEach(() => stop.abort());

/** Follows a cluster with this webhook, and resolves after the first read of its counters. */
async function follow(webhook: object, audit: 'readable' | 'unreadable') {
  const hints: Scope['hints'] = new EventEmitter();
  const rounds = new EventEmitter();
  let reads = 0;
  const api = {
    list: () => Promise.resolve({ items: [{ metadata: { name: 'a' }, webhooks: [{ name: 'a', ...webhook }] }] }),
    text: () => Promise.resolve(`\nprocess_start_time_seconds 1\n# read ${++reads}`),
  } as unknown as Api;
  const listen = (_: unknown, listener: (entry: SourceEntry) => void) => listener({ type: audit } as SourceEntry);
  const notes = { ...createNotes(() => undefined), readable: () => void rounds.emit('end') };
  const nextRound = () => new Promise<number>((resolve) => rounds.once('end', () => resolve(reads)));
  now.mockReturnValue(1e12);
  void webhookFailures.open(api, notes, { hints, listen } as unknown as Scope).follow(stop.signal);
  expect(await nextRound()).toBe(1);
  return { hints, nextRound };
}

test('with an audit log, the counters are read when that shows a failed call, and otherwise rarely', async () => {
  const { hints, nextRound } = await follow({}, 'readable');
  expect(await nextRound()).toBe(1);
  for (let count = 0; count < 5; count++) hints.emit('failed-call');
  expect(await nextRound()).toBe(2);
  now.mockReturnValue(1e12 + 30_000);
  expect(await nextRound()).toBe(3);
}, 30_000);

test.each([
  ['without an audit log', {}, 'unreadable'],
  ['for matchConditions, whose errors the audit log lacks', { matchConditions: [{}] }, 'readable'],
] as const)(
  '%s, they are read in each round',
  async (_, webhook, audit) => {
    expect(await (await follow(webhook, audit)).nextRound()).toBe(2);
  },
  30_000,
);
