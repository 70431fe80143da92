import { existsSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { afterEach, expect, jest, test } from '@jest/globals';
import { withKubeconfigLock } from '../../../src/kube/kubeconfig-lock.ts';
import { useSandbox, worldWith } from '../../support/inputs.ts';

const sandbox = useSandbox();
const world = worldWith({});
afterEach(() => void jest.restoreAllMocks());

const lockAsKubectl = (lock: string) => writeFileSync(lock, '', { flag: 'wx', mode: 0 });

test('it is the plain file that keeps kubectl out, and goes after a failure too', async () => {
  const file = sandbox.write('held/config', '');
  const failing = withKubeconfigLock(world, file, () => {
    expect(statSync(`${file}.lock`).isFile()).toBe(true);
    lockAsKubectl(`${file}.lock`);
  });
  await expect(failing).rejects.toMatchObject({ code: 'EEXIST' });
  expect(existsSync(`${file}.lock`)).toBe(false);
});

test("kubectl's lock is waited for", async () => {
  const file = sandbox.write('waited/config', '');
  lockAsKubectl(`${file}.lock`);
  const change = jest.fn();
  const changed = withKubeconfigLock(world, file, change);
  await setImmediate();
  expect([change.mock.calls, existsSync(`${file}.lock`)]).toEqual([[], true]);

  rmSync(`${file}.lock`);
  await changed;
  expect(change).toHaveBeenCalledTimes(1);
});

test.each([
  { of: 'a killed kubectl', time: 0 },
  { of: 'a clock that is ahead', time: Date.now() / 1000 + 3600 },
])('the lock of $of is got past, by all who wait', async ({ of, time }) => {
  const file = sandbox.write(`${of}/config`, '');
  lockAsKubectl(`${file}.lock`);
  utimesSync(`${file}.lock`, time, time);
  const change = jest.fn();
  const waiting = [1, 2, 3].map(() => withKubeconfigLock(world, file, change));
  const now = performance.now.bind(performance);
  if (time > 0) jest.spyOn(performance, 'now').mockImplementation(() => now() + 5000);

  await Promise.all(waiting);
  expect(change).toHaveBeenCalledTimes(3);
  expect(readdirSync(dirname(file))).toEqual(['config']);
});
