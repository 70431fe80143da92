import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { shellQuote } from '../../../src/base/text.ts';
import { folderOf } from '../../../src/session/session.ts';
import { readTests } from '../../../src/suites/read-tests.ts';
import { projectRoot } from '../../support/environment.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';
import { outcomes, world } from '../../support/suites.ts';

const cli = join(projectRoot, 'dist/cli.mjs');
const run = `${shellQuote(process.execPath)} ${shellQuote(cli)} run --`;

let sandbox: Sandbox;
let sessionFolder: string;
beforeEach(() => {
  sandbox = createSandbox();
  sessionFolder = folderOf(sandbox.env, 'kind');
  mkdirSync(sessionFolder, { recursive: true });
});
afterEach(() => sandbox.remove());

const options = () => ({ cwd: sandbox.folder, env: sandbox.env, extendEnv: false, reject: false }) as const;
const shell = (script: string) => execa('bash', ['-c', script], options());
const tests = async (folder = sessionFolder) =>
  (await readTests(world, { sessionFolder: folder, workspace: sandbox.folder, since: 0 })).tests;
const contentOf = (file: string) =>
  existsSync(join(sandbox.folder, file)) ? readFileSync(join(sandbox.folder, file), 'utf8') : '';

async function until(isSo: () => boolean | Promise<boolean>): Promise<void> {
  while (!(await isSo())) await sleep(20);
}

/** In a process group of its own. */
function start(...words: string[]) {
  const child = spawn(process.execPath, [cli, 'run', '--', ...words], {
    ...options(),
    detached: true,
    stdio: 'ignore',
  });
  return { pid: child.pid!, ended: once(child, 'exit') };
}

describe.each([
  ['with a session', ''],
  ['with none', 'export KINDGUARD_HOME=nowhere;'],
])('%s', (_, setUp) => {
  test('passes on arguments, stdin, both outputs and the exit status', async () => {
    sandbox.write('step.sh', 'cat; printf "%s|" "$@"; printf "\\033[31mred\\033[0m" >/dev/stderr; exit 7');
    expect(await shell(`${setUp} echo in | ${run} bash -e step.sh --version 'a b' -- 2>errors`)).toMatchObject({
      stdout: 'in\n--version|a b|--|',
      exitCode: 7,
    });
    expect(contentOf('errors')).toBe('\u001B[31mred\u001B[0m');
  });

  test.each(['SIGTERM', 'SIGKILL', 'SIGPIPE', 'SIGUSR1'])('dies of %s as its command did', async (signal) => {
    expect(await shell(`${setUp} exec ${run} sh -c 'kill -${signal.slice(3)} $$'`)).toMatchObject({
      signal,
      stderr: '',
    });
  });

  test.each([
    ['to it alone', 1],
    ['to its group', -1],
  ])('a signal %s reaches the command once', async (_, sign) => {
    if (setUp) sandbox.env.KINDGUARD_HOME = 'nowhere';
    const script = `const note = (text) => fs.appendFileSync('got', text + ' ');
      process.on('SIGINT', note).on('SIGTERM', () => process.exit(9)); note('ready'); setInterval(() => {}, 1000)`;
    const { pid, ended } = start(process.execPath, '-e', script);
    for (const got of ['ready ', 'ready SIGINT ']) {
      await until(() => contentOf('got').startsWith(got));
      // Two that come together are one to the system, which would hide a repeat.
      await sleep(500);
      process.kill(sign * pid, 'SIGINT');
    }
    await until(() => contentOf('got').startsWith('ready SIGINT SIGINT '));
    process.kill(pid, 'SIGTERM');
    expect(await ended).toEqual([9, null]);
    expect(contentOf('got')).toBe('ready SIGINT SIGINT ');
  });
});

test('keeps every byte, and the order of two outputs that go to one place', async () => {
  sandbox.write('noise.sh', 'cat data; for i in $(seq 300); do echo out $i; echo err $i >&2; done; printf end');
  const script = `head -c 2000000 /dev/urandom >data; sh noise.sh >plain 2>&1; ${run} sh noise.sh 2>&1 | cmp - plain`;
  expect(await shell(script)).toMatchObject({ exitCode: 0 });
});

test('a command whose reader has gone ends as it would', async () => {
  expect((await shell(`${run} yes | head -1; echo "\${PIPESTATUS[0]}"`)).stdout).toBe('y\n141');
});

const inBackground = '(until [ -e go ]; do sleep 0.05; done; echo late; echo later; touch done) &';

test('does not wait for a child in the background, which can go on writing', async () => {
  await shell(`${run} sh -c '${inBackground} echo first' >log 2>&1`);
  expect(contentOf('log')).toBe('first\n');
  sandbox.write('go', '');
  await until(() => contentOf('log') === 'first\nlate\nlater\n' && existsSync(join(sandbox.folder, 'done')));
});

test('nor for one that never stops writing', async () => {
  const script = `${run} sh -c 'yes >&2 & echo $! >pid; sleep 0.1; exit 4' 2>/dev/null; echo $?; kill $(cat pid)`;
  expect((await shell(script)).stdout).toBe('4');
});

(process.platform === 'linux' ? test : test.skip)('a terminal stays one, and its output is still read', async () => {
  sandbox.write(
    'step.sh',
    `[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && stty size <&1; printf '\\033[31mError: no\\033[0m\\n'; ${inBackground} exit 3`,
  );
  sandbox.write(
    'terminal.sh',
    `stty rows 30 cols 99; ${run} sh step.sh; echo $?; touch go; until [ -e seen ]; do sleep 0.05; done`,
  );
  const terminal = shell(`script -qfc 'sh terminal.sh' /dev/null >log`);
  await until(() => contentOf('log').includes('later\r\n'));
  sandbox.write('seen', '');
  await terminal;
  expect(contentOf('log')).toBe('30 99\r\n\u001B[31mError: no\u001B[0m\r\n3\r\nlate\r\nlater\r\n');
  expect(await tests()).toMatchObject([{ message: 'Error: no' }]);
});

test('a command that is not there ends as in a shell', async () => {
  expect(await shell(`${run} no-such-tool`)).toMatchObject({
    exitCode: 127,
    stderr: 'kindguard run: no-such-tool: command not found',
  });
  expect(await shell(`touch plain; ${run} ./plain`)).toMatchObject({ exitCode: 126 });
});

test('keeps the last error, privately, and no other output or argument', async () => {
  sandbox.write(
    'helm',
    '#!/bin/sh\necho chatter\necho "Error: no matches for kind" >&2\necho "ensure CRDs" >&2\nexit 1',
    0o755,
  );
  await shell(`${run} ./helm upgrade shop --set password=hunter22`);
  expect(await tests()).toMatchObject([
    { name: 'helm upgrade shop', scope: 'command', outcome: 'failed', message: 'Error: no matches for kind' },
  ]);
  expect(readdirSync(sessionFolder)).toEqual(['runs']);
  const file = join(sessionFolder, 'runs', readdirSync(join(sessionFolder, 'runs')).join());
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, 'utf8')).not.toMatch(/chatter|hunter22|ensure/);
});

test('a command that passes at last has passed, but another step does not excuse it', async () => {
  await shell(`${run} test -e a; touch a; ${run} test -e a; ${run} test -e b; ${run} test -d .`);
  expect((await tests()).map(({ outcome, attempts }) => [outcome, attempts])).toEqual([
    ['passed', 2],
    ['failed', undefined],
    ['passed', undefined],
  ]);
});

test.each([
  ['SIGKILL', 'unfinished'],
  ['SIGTERM', 'interrupted'],
] as const)('after a %s the test that was running is known', async (signal, outcome) => {
  const { pid, ended } = start(
    'sh',
    '-c',
    'echo "=== RUN   TestStuck"; echo "    a_test.go:3: chatter"; exec sleep 200',
  );
  await until(async () => outcomes(await tests()).includes('TestStuck: running'));
  process.kill(-pid, signal);
  await ended;
  expect(await tests()).toMatchObject([
    { scope: 'command', outcome },
    { name: 'TestStuck', outcome },
  ]);
  expect(JSON.stringify(await tests())).not.toContain('chatter');
});

test("on a runner it serves each of the job's clusters", async () => {
  const other = folderOf(sandbox.env, 'other');
  mkdirSync(other);
  await shell(`export KIND_CLUSTER_NAME=other; ${run} true; GITHUB_ACTIONS=true ${run} false`);
  expect((await tests()).map(({ name }) => name)).toEqual(['false']);
  expect((await tests(other)).map(({ name }) => name)).toEqual(['true', 'false']);
});

test('a session folder that cannot be written changes nothing', async () => {
  expect(await shell(`touch ${shellQuote(sessionFolder)}/runs; ${run} echo fine`)).toMatchObject({
    stdout: 'fine',
    stderr: '',
    exitCode: 0,
  });
});
