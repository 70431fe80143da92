import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { startFlow } from '../../../src/base/flow.ts';
import { forEach, together } from '../../../src/base/together.ts';
import { silentLog, type World } from '../../../src/base/world.ts';

const world: World = { env: {}, log: silentLog, signal: new AbortController().signal };
const cause = new Error('the cause');
const failSoon = () => nextTurn().then(() => Promise.reject(cause));

/** Runs until it is stopped, takes a moment to end, and then fails too. */
const slowToStop =
  (events: string[]) =>
  async ({ signal }: World) => {
    await once(signal, 'abort');
    await nextTurn();
    events.push('stopped');
    throw new Error('a consequence');
  };

describe('a flow', () => {
  test('starts each step as soon as its needs are there, and hands it their results', async () => {
    const { step, finish } = startFlow(world);
    const { promise: unblocked, resolve } = Promise.withResolvers<number>();
    const slow = step('slow', [], () => unblocked);
    const quick = step('quick', [], () => Promise.resolve(1));
    void step('overlaps with slow', [quick], (_, one) => Promise.resolve(one + 1).then(resolve));
    const sum = step('sum', [slow, quick], (_, two, one) => Promise.resolve(two + one));
    await finish();
    expect(await sum).toBe(3);
  });

  test('throws the first failure once the running steps have ended, and starts no more', async () => {
    const events: string[] = [];
    const { step, finish } = startFlow(world);
    const running = step('running', [], slowToStop(events));
    const failed = step('failing', [], failSoon);
    for (const need of [failed, running.catch(() => 'recovered')])
      void step('later', [need], () => Promise.resolve(events.push('started')));
    await expect(finish()).rejects.toBe(cause);
    expect(events).toEqual(['stopped']);
  });

  test('stops a watch when the steps have ended, and takes that for no failure', async () => {
    const events: string[] = [];
    const { step, watch, finish } = startFlow(world);
    watch([], slowToStop(events));
    void step('only', [], () => nextTurn());
    await finish();
    expect(events).toEqual(['stopped']);
  });

  test('is failed by a watch', async () => {
    const { step, watch, finish } = startFlow(world);
    watch([], failSoon);
    void step('running', [], slowToStop([]));
    await expect(finish()).rejects.toBe(cause);
  });

  test('starts nothing after a cancel', async () => {
    const { step, finish } = startFlow({ ...world, signal: AbortSignal.abort(cause) });
    void step('first', [], () => Promise.reject(new Error('it ran')));
    await expect(finish()).rejects.toBe(cause);
  });
});

describe('tasks that run together', () => {
  test('give their results in their own order', async () => {
    const lateFirst = (_: World, item: string) => (item === 'late' ? nextTurn(item) : Promise.resolve(item));
    expect(await forEach(world, ['late', 'early'], lateFirst)).toEqual(['late', 'early']);
  });

  test('throw the first failure once the others have ended', async () => {
    const events: string[] = [];
    await expect(together(world, [slowToStop(events), failSoon])).rejects.toBe(cause);
    expect(events).toEqual(['stopped']);
  });
});
