import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { dirname, join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { ZipFile } from 'yazl';
import { journalPath } from '../../../src/recording/journal.ts';
import { at, gone, pod, seen, time } from '../../support/cause-recordings.ts';
import { unpackJournal } from '../../support/journals.ts';
import { diagnosticsOf, replay, served, whileReplayed } from '../../support/replay.ts';
import { createSandbox } from '../../support/sandbox.ts';

const sandbox = createSandbox();
afterAll(sandbox.remove);

const web = pod('shop/web');
const folder = diagnosticsOf(sandbox, 'job', [...served('Pod'), seen(10, web), gone(20, web)]);
const journal = readFileSync(journalPath(folder));
const failed = { name: 'a\n::error::b', outcome: 'failed', start: at(5), end: at(25), failedAt: at(15) };
const tests = JSON.stringify({ version: 1, tests: [failed] });

async function zipOf(files: Record<string, string | Buffer>, change = (bytes: Buffer) => bytes): Promise<Buffer> {
  const zip = new ZipFile();
  for (const [name, content] of Object.entries(files)) zip.addBuffer(Buffer.from(content), name);
  zip.end();
  return change(await buffer(zip.outputStream));
}

async function read(kubeconfig: string, path: string, token?: string) {
  const { clusters, users } = JSON.parse(readFileSync(kubeconfig, 'utf8')) as {
    clusters: [{ cluster: { server: string; 'certificate-authority-data': string } }];
    users: [{ user: { token: string } }];
  };
  const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
  const headers = token === '' ? {} : { authorization: `Bearer ${token ?? users[0].user.token}` };
  const [response] = (await once(get(server + path, { ca: atob(ca), headers }), 'response')) as [IncomingMessage];
  return { code: response.statusCode, body: await text(response) };
}

test('a zip file is served at its first failure, only to who has the kubeconfig, and nothing stays behind', async () => {
  const zip = sandbox.write(
    'job.zip',
    await zipOf({ 'journal.jsonl': journal, 'tests.json': tests, 'pods/a.log': 'a' }),
  );
  await whileReplayed(sandbox, [zip], async ({ KUBECONFIG }) => {
    expect(await read(KUBECONFIG, '/api/v1/pods')).toEqual({ code: 200, body: expect.stringContaining('"web"') });
    for (const token of ['', 'a', '0'.repeat(64)]) expect((await read(KUBECONFIG, '/version', token)).code).toBe(401);
    expect([dirname(KUBECONFIG), KUBECONFIG].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  });
  expect(readdirSync(sandbox.env.TMPDIR!)).toEqual([]);
  const { stderr } = await replay(sandbox, [zip, '--', '/bin/true']);
  expect(stderr).toBe(`Replaying the cluster at ${time(15)}, when "a\n> ::error::b" failed.`);
});

test("the output, the flags and the ending are the command's own", async () => {
  const sh = (script: string) => replay(sandbox, [folder, '--', '/bin/sh', '-c', script, 'sh', '--at', '--help']);
  expect(await sh('echo "$@"; exit 7')).toMatchObject({ exitCode: 7, stdout: '--at --help' });
  expect(await sh('kill -TERM $PPID; read -r _')).toMatchObject({ signal: 'SIGTERM' });
  expect(await replay(sandbox, [folder, '--', 'k8s'])).toMatchObject({
    exitCode: 127,
    stderr: expect.stringContaining('k8s: command not found'),
  });
  expect(readdirSync(sandbox.env.TMPDIR!)).toEqual([]);
});

test("with no command it runs the user's shell", async () => {
  const running = replay(sandbox, [folder], { SHELL: '/bin/sh' });
  running.stdin.end('test -s "$KUBECONFIG" && exit 3');
  expect(await running).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('Leave it with "exit"') });
});

test('a journal that is cut short is served, with a warning', async () => {
  const cut = dirname(sandbox.write('cut/journal.jsonl', journal.subarray(0, -20)));
  expect(await replay(sandbox, [cut, '--', '/bin/true'])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('Warning: the journal ends early.'),
  });
});

test('a journal of format 2 gives what it has', () =>
  whileReplayed(sandbox, [dirname(unpackJournal(sandbox, 'three-charts'))], async ({ KUBECONFIG }) => {
    expect((await read(KUBECONFIG, '/apis/apps/v1')).body).toContain('"shortNames":["deploy"]');
    expect((await read(KUBECONFIG, '/api/v1/namespaces/kube-system/pods')).body).toContain('"name":"coredns-');
    expect((await read(KUBECONFIG, '/api/v1/configmaps')).body).toContain('configmaps were not recorded');
  }));

const replaced = (from: string, to: string) => (bytes: Buffer) =>
  Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');
const claiming = (size: number) => (bytes: Buffer) => {
  bytes.writeUInt32LE(size, bytes.lastIndexOf('PK\x01\x02') + 24);
  return bytes;
};
const whole = { 'journal.jsonl': journal };
const withJournal = (bytes: string | Buffer) => zipOf({ 'journal.jsonl': bytes });

test.each<[string, () => Promise<Buffer>, string]>([
  ['is no zip file', () => Promise.resolve(journal), 'cannot be read as a zip file'],
  ['is cut short', () => zipOf(whole, (bytes) => bytes.subarray(0, -30)), 'cannot be read as a zip file'],
  ['has no journal', () => zipOf({ 'a.txt': 'a' }), 'it has no journal.jsonl'],
  ['leads out of its folder', () => zipOf({ 'aa/aa/out': 'a', ...whole }, replaced('aa/', '../')), 'invalid relative'],
  ['is too large', () => zipOf(whole, claiming(2 ** 31)), 'larger than the limit of 320 MiB'],
  ['is larger than it claims', () => zipOf(whole, claiming(10)), 'too many bytes'],
  ['has no JSON', () => withJournal('a\nb\n'), 'its journal holds no objects'],
  ['is from a later release', () => withJournal(replaced('"version":3', '"version":9')(journal)), 'newer kindguard'],
  ['has a broken object', () => withJournal(replaced('"metadata"', '"other"')(journal)), 'may be damaged'],
  ['has a path as a version', () => withJournal(replaced('"v1"', '"../v1"')(journal)), 'no API server could'],
])('a file that %s gets an error, and nothing is run or written', async (_, make, words) => {
  const own = createSandbox();
  const path = own.write('bad.zip', await make());
  const { exitCode, stdout, stderr } = await replay(own, [path, '--', '/bin/echo', 'ran']);
  const files = readdirSync(own.folder, { recursive: true });
  own.remove();
  expect({ exitCode, stdout, stderr }).toEqual({ exitCode: 2, stdout: '', stderr: expect.stringContaining(words) });
  expect(files.sort()).toEqual(['bad.zip', 'tmp']);
});

test('a folder whose journal is a pipe is refused at once', async () => {
  const piped = join(sandbox.folder, 'piped');
  mkdirSync(piped);
  await execa('mkfifo', [journalPath(piped)]);
  expect(await replay(sandbox, [piped])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('regular file'),
  });
});
