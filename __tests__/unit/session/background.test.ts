import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { poll } from '../../../src/base/poll.ts';
import { silentLog } from '../../../src/base/world.ts';
import {
  backgroundLog,
  backgroundNames,
  isBackgroundRunning,
  isGroupRunning,
  signalBackground,
  startBackground,
  stopBackground,
} from '../../../src/session/background.ts';
import { identify } from '../../../src/session/processes.ts';
import { createSandbox } from '../../support/sandbox.ts';

const { folder, env, write, remove } = createSandbox();
const world = { env, log: silentLog, signal: new AbortController().signal };
afterAll(remove);

/** Resolves once the script has printed "up". */
async function start(name: string, script: string) {
  const child = await startBackground(world, folder, name, ['sh', '-c', script]);
  await poll({ within: 30_000, every: 10, signal: world.signal }, () =>
    expect(readFile(backgroundLog(folder, name), 'utf8')).resolves.toBe('up\n'),
  );
  return child;
}

test.each([
  ['that obeys SIGTERM', 'sleep 300 & echo up; wait'],
  ['that ignores SIGTERM', 'trap "" TERM; sleep 300 & echo up; wait'],
])('a program %s is stopped with its children, and forgotten', async (name, script) => {
  const { pid } = await start(name, script);
  const record = readFileSync(`${folder}/${name}.process`);
  expect(JSON.parse(String(record))).toMatchObject({ pid });
  expect(backgroundNames(folder)).toContain(name);

  await stopBackground(world, folder, name, 100);
  expect(backgroundNames(folder)).not.toContain(name);
  write(`${name}.process`, record);
  expect(isGroupRunning(folder, name)).toBe(false);
});

test('what a dead program has started is still found and stopped', async () => {
  const child = await start('parent', 'sleep 300 & echo up; wait');
  child.ref();
  signalBackground(folder, 'parent', 'SIGKILL');
  await once(child, 'exit');
  expect([isBackgroundRunning(folder, 'parent'), isGroupRunning(folder, 'parent')]).toEqual([false, true]);
  await expect(stopBackground(world, folder, 'parent')).resolves.toBeUndefined();
});

test('a process that has only inherited the pid is left alone', async () => {
  const { pid } = await start('heir', 'echo up; exec sleep 300');
  write('earlier.process', JSON.stringify({ pid, started: 'long ago' }));
  signalBackground(folder, 'earlier', 'SIGKILL');
  await stopBackground(world, folder, 'earlier');
  expect(isBackgroundRunning(folder, 'heir')).toBe(true);
  await stopBackground(world, folder, 'heir');
});

test('a program that does not exist is an error', async () => {
  await expect(startBackground(world, folder, 'missing', [`${folder}/missing`])).rejects.toMatchObject({
    code: 'ENOENT',
  });
});

test('a group that has only inherited the number is left alone, even without its leader', async () => {
  const leader = execa('sh', ['-c', 'sleep 300 >/dev/null 2>&1 & echo $!'], { detached: true });
  const stranger = Number((await leader).stdout);
  try {
    write('earlier.process', JSON.stringify({ pid: leader.pid, started: 'long ago' }));
    expect(isGroupRunning(folder, 'earlier')).toBe(false);
    await stopBackground(world, folder, 'earlier');
    expect(identify(stranger)).toBeDefined();
  } finally {
    process.kill(stranger, 'SIGKILL');
  }
});

test.each(['', '{"pid": 12', 'null', '{"pid": "a"}'])(
  'a program whose record is %j is found by its mark',
  async (record) => {
    const name = `damaged ${record}`;
    const { pid } = await start(name, 'echo up; exec sleep 300 2>/dev/null');
    write(`${name}.process`, record);
    expect(isBackgroundRunning(folder, name)).toBe(true);
    await stopBackground(world, folder, name);
    expect(identify(pid!)).toBeUndefined();
  },
);
