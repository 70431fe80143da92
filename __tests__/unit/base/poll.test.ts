import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { NotYet, poll } from '../../../src/base/poll.ts';

const { signal } = new AbortController();
const forever = 3_600_000;

/** Throws the errors one by one, and then returns. */
const failingWith =
  (...errors: Error[]) =>
  () => {
    const error = errors.shift();
    return error ? Promise.reject(error) : Promise.resolve('done');
  };

test('repeats through any error until the attempt returns', async () => {
  expect(await poll({ within: forever, every: 1, signal }, failingWith(new NotYet(), new Error()))).toBe('done');
});

test.each<[Error, string]>([
  [new NotYet('1 of 2 nodes'), 'fail'],
  [new Error('Forbidden'), 'unknown'],
])('at the deadline it has looked once, and says what it saw: %s', async (error, outcome) => {
  await expect(poll({ within: 0, signal }, failingWith(error))).rejects.toMatchObject({
    outcome,
    message: expect.stringContaining(error.message),
  });
});

test('an attempt that hangs is stopped, and the outcome is unknown', async () => {
  const hanging = (signal: AbortSignal) => once(signal, 'abort').then(() => signal.throwIfAborted());
  await expect(poll({ within: 0, signal }, hanging)).rejects.toMatchObject({ outcome: 'unknown' });
});

test('with `from`, the time runs only once that has settled', async () => {
  const { promise: from, resolve } = Promise.withResolvers<undefined>();
  let attempts = 0;
  const attempt = () => {
    if (++attempts === 3) resolve(undefined);
    return Promise.reject(new NotYet(`attempt ${attempts}`));
  };
  await expect(poll({ within: 0, from, every: 1, signal }, attempt)).rejects.toThrow('after 0s: attempt 3');
});

test('a fatal error is thrown as it is', async () => {
  const fatal = new Error('no such kind');
  const options = { within: forever, every: 1, signal, isFatal: (error: unknown) => error === fatal };
  await expect(poll(options, failingWith(new NotYet(), fatal))).rejects.toBe(fatal);
});

test('a change ends the pause', async () => {
  const options = { within: forever, every: forever, signal, changed: () => Promise.resolve() };
  expect(await poll(options, failingWith(new NotYet()))).toBe('done');
});

test('a cancel ends the pause, with its own reason', async () => {
  const cancel = new AbortController();
  setImmediate(() => cancel.abort(new Error('cancelled')));
  const options = { within: forever, every: forever, signal: cancel.signal };
  await expect(poll(options, failingWith(new NotYet()))).rejects.toThrow(/^cancelled$/);
});
