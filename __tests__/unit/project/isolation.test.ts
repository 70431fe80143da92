import { createServer } from 'node:http';
import { homedir, userInfo } from 'node:os';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { messageOf } from '../../../src/base/errors.ts';
import { listen } from '../../support/faults/loopback.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();
const server = await listen(createServer((_, response) => response.end('reached')));
afterAll(server.close);

const inThisProcess = (url: string) =>
  fetch(url).then(
    (response) => response.text(),
    (error: unknown) => messageOf((error as Error).cause),
  );

async function inAChild(url: string): Promise<string> {
  const script = `fetch('${url}').then((r) => r.text(), (e) => e.cause.message).then(console.log)`;
  return (await execa(process.execPath, ['--eval', script], { env: sandbox.env, extendEnv: false })).stdout;
}

test.each([
  ['a test', inThisProcess],
  ['a program that it starts', inAChild],
])('%s connects only to the loopback address', async (_, get) => {
  expect(await get(`http://127.0.0.1:${server.port}`)).toBe('reached');
  // Should it get through, this address leads to the same server.
  expect(await get(`http://0.0.0.0:${server.port}`)).toContain('only to the loopback address');
});

test("the home folder is not the user's", () => {
  expect([homedir(), sandbox.env.HOME]).toEqual([process.env.TEST_HOME, process.env.TEST_HOME]);
  expect(homedir()).not.toBe(userInfo().homedir);
});
