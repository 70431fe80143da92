import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { fullText } from '../../../src/base/finding.ts';
import { silentLog } from '../../../src/base/world.ts';
import { filterSocket } from '../../../src/recording/cluster-filter.ts';
import { journalPath, readJournal } from '../../../src/recording/journal.ts';
import { askRecorder, recorderName } from '../../../src/recording/recorder-process.ts';
import { stopBackground } from '../../../src/session/background.ts';
import { requireSession, type Session } from '../../../src/session/session.ts';
import { succeeded } from '../../support/cluster-handle.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';
import { startSecretsApi } from '../../support/secrets-api.ts';

let api: Awaited<ReturnType<typeof startSecretsApi>>;
let sandbox: Sandbox;
let session: Session;
const world = { env: {}, log: silentLog, signal: new AbortController().signal };
const stopRecorder = () => stopBackground(world, session.folder, recorderName);

beforeEach(async () => {
  api = await startSecretsApi();
  sandbox = createSandbox();
  sandbox.env.KUBECONFIG = sandbox.write('kubeconfig', api.kubeconfig);
});
afterEach(async () => {
  await stopRecorder();
  api.stop();
  sandbox.remove();
});

async function record(...flags: string[]): Promise<void> {
  succeeded(await sandbox.kindguard(['record', '--context=fake', ...flags]));
  session = requireSession(sandbox.env);
}

async function journal(): Promise<string> {
  expect(await askRecorder(world, session).answering).toBeUndefined();
  return readFileSync(journalPath(session.folder), 'utf8');
}

/** What is shown of a command that prints the text and fails. */
async function shown(text: string): Promise<string> {
  sandbox.write('said', text);
  const file = sandbox.write('checks.yaml', 'tests: [{ name: a, steps: [run: "cat said; false"] }]');
  return (await sandbox.kindguard(['check', file])).findings.map(fullText).join('\n');
}

test('the recorder remembers a deleted Secret in memory only, behind a private socket of any path length', async () => {
  await record('--logs', `--cluster-name=${'long'.repeat(30)}`);
  api.addSecret('db', 'open-sesame');
  api.deleteSecret('db');
  expect(await shown('tried open-sesame')).toBe('run: the command exited with 1\ntried [redacted]');

  expect(statSync(filterSocket(session)).mode & 0o777).toBe(0o600);
  expect(readdirSync(sandbox.env.TMPDIR!)).toEqual([]);
  const files = readdirSync(session.folder, { withFileTypes: true }).filter((each) => each.isFile());
  const stored = files.map(({ name }) => readFileSync(join(session.folder, name), 'utf8')).join();
  expect(stored).not.toMatch(new RegExp(`open-sesame|${btoa('open-sesame')}`));

  await stopRecorder();
  expect(await shown('tried open-sesame')).toMatch(
    /^run: the command exited with 1\n[^\n]*not quoted.*is not running.$/,
  );
});

test('the journal waits for a Secret that its text has overtaken, and keeps names', async () => {
  await record('--logs');
  api.faults.secretsLag = 300;
  api.addSecret('db', 'postgres');
  api.addPod('postgres', 'refused postgres and hunter22', [{ name: 'DB_PASSWORD', value: 'hunter22' }]);
  const written = await journal();
  expect(written).toContain('"message":"refused [redacted] and [redacted]"');
  expect(written).toContain('"name":"postgres"');
});

test('a value that became known later leaves neither in findings nor in the copy of the journal', async () => {
  await record('--logs', '--diagnostics=always');
  api.addPod('web', 'refused open-sesame');
  expect(await journal()).toContain('open-sesame');
  api.addSecret('db', 'open-sesame');
  api.deleteSecret('db');

  const { stdout, stderr, findings } = await sandbox.kindguard(['down']);
  expect(stdout).toContain('refused [redacted]');
  expect(stdout + stderr).not.toContain('open-sesame');
  const folder = /files in (.*)/.exec(findings.map(({ message }) => message).join('\n'))![1]!;
  for (const name of ['journal.jsonl', 'results.json']) {
    expect(readFileSync(join(folder, name), 'utf8')).toContain('refused [redacted]');
    expect(readFileSync(join(folder, name), 'utf8')).not.toContain('open-sesame');
  }
  expect((await readJournal(journalPath(folder))).flaw).toBeUndefined();
});

test('without --logs no Secret is read, until a step fails and they are listed', async () => {
  api.addSecret('db', 'open-sesame');
  await record();
  api.addPod('web', 'refused');
  await sandbox.kindguard(['guard']);
  // Helm keeps the state of a release in the labels of a Secret.
  const labelsOfHelm = ['get', 'watch'].map((verb) => `${verb} /api/v1/secrets (metadata of owner=helm)`);
  expect(api.asked.filter((each) => each.includes('/secrets') && !labelsOfHelm.includes(each))).toEqual([]);
  expect(await shown('tried open-sesame')).toContain('tried [redacted]');
  expect(api.asked).not.toContain('watch /api/v1/secrets');
});

test('a recorder that cannot filter is not asked, and Secrets that cannot be listed leave nothing quoted', async () => {
  api.addSecret('db', 'open-sesame');
  await record('--logs');
  rmSync(filterSocket(session));
  expect(await shown('tried open-sesame')).toContain('tried [redacted]');
  api.faults.secretsForbidden = true;
  expect(await shown('tried open-sesame')).toMatch(/^run: the command exited with 1\n[^\n]*not quoted.*not for you.$/);
});
