import { existsSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { addContext, defaultKubeconfig, readKubeconfig, removeContext } from '../../../src/kube/user-kubeconfig.ts';
import { createSession, sessionKubeconfig, type Session } from '../../../src/session/session.ts';
import { kubeconfigOf } from '../../support/faults/fake-kind.ts';
import { worldWith } from '../../support/inputs.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

function sessionOf(clusterName: string, ownership: Session['ownership'] = 'made'): Session {
  const context = `kind-${clusterName}`;
  const settings = { guards: 'off', diagnostics: 'never', ignoreFailedClean: false } as const;
  const session = createSession(sandbox.env, { ...settings, clusterName, context, ownership, helmreleases: [] });
  writeFileSync(sessionKubeconfig(session), kubeconfigOf(context, 'https://kind.test'));
  return session;
}

const contextsIn = (file: string) => readKubeconfig(file).contexts.map(({ name }) => name);
const production = `${kubeconfigOf('production', 'https://production.test')}preferences: { colors: true }\n`;

test.each([
  ['as kubectl writes it', production],
  ['with a BOM and CRLF', `\uFEFF${production.replaceAll('\n', '\r\n')}`],
])("a user's kubeconfig %s means the same after the context has come and gone", async (_, text) => {
  const file = sandbox.write('config', text);
  const before = readKubeconfig(file);
  const session = sessionOf('e2e');

  await addContext(worldWith(sandbox.env), session, file);
  expect(readKubeconfig(file)['current-context']).toBe('kind-e2e');
  expect(contextsIn(file)).toEqual(['production', 'kind-e2e']);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  await removeContext(worldWith(sandbox.env), session);
  expect(readKubeconfig(file)).toEqual(before);
});

test("a borrowed cluster's context stays if it was there before", async () => {
  const file = sandbox.write('config', kubeconfigOf('kind-e2e', 'https://kind.test'));
  const session = sessionOf('e2e', 'borrowed');
  await addContext(worldWith(sandbox.env), session, file);
  await removeContext(worldWith(sandbox.env), session);
  expect(readKubeconfig(file)).toMatchObject({ contexts: [{ name: 'kind-e2e' }], 'current-context': 'kind-e2e' });
});

test("sessions that write at once lose nothing, and the job's own file goes with the last of them", async () => {
  const file = defaultKubeconfig(sandbox.env);
  const sessions = ['a', 'b', 'c'].map((name) => sessionOf(name));
  await Promise.all(sessions.map((session) => addContext(worldWith(sandbox.env), session, file)));
  expect(contextsIn(file).sort()).toEqual(['kind-a', 'kind-b', 'kind-c']);
  await Promise.all(sessions.map((session) => removeContext(worldWith(sandbox.env), session)));
  expect(existsSync(file)).toBe(false);
});

test('a file that is no kubeconfig is refused at its line', () => {
  const file = sandbox.write('config', 'kind: Config\nusers: everyone\n');
  expect(() => readKubeconfig(file)).toThrow(
    expect.objectContaining({ problems: [expect.objectContaining({ line: 2 })] }),
  );
});

test('a killed kubectl\'s lock keeps nothing from coming and going, and a context named "on" stays a name', async () => {
  const text = 'clusters: []\nusers: []\ncontexts:\n- name: "on"\ncurrent-context: "on"\n';
  const [file, session] = [sandbox.write('config', text), sessionOf('e2e')];
  const leaveLock = () => utimesSync(sandbox.write('config.lock', ''), 0, 0);
  leaveLock();
  await addContext(worldWith(sandbox.env), session, file);
  leaveLock();
  await removeContext(worldWith(sandbox.env), session);
  expect(readFileSync(file, 'utf8')).toBe(text);
});

test.each([
  { whose: 'our cluster', authority: 'ours', left: [] },
  { whose: 'a later cluster with the same name', authority: 'theirs', left: ['kind-e2e'] },
])('the context of $whose leaves $left', async ({ authority, left }) => {
  const withAuthority = (data: string) =>
    kubeconfigOf('kind-e2e', 'https://kind.test').replace(
      'insecure-skip-tls-verify: true',
      `certificate-authority-data: ${data}`,
    );
  const [file, session] = [sandbox.write('config', ''), sessionOf('e2e')];
  writeFileSync(sessionKubeconfig(session), withAuthority('ours'));
  await addContext(worldWith(sandbox.env), session, file);
  writeFileSync(file, withAuthority(authority));
  await removeContext(worldWith(sandbox.env), session);
  expect(contextsIn(file)).toEqual(left);
});
