import { cpSync, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { unannotatedFindings } from '../../../src/report/results.ts';
import {
  chooseSession,
  createSession,
  findSession,
  listSessions,
  removeSession,
  requireSession,
  stateFolder,
  updateSession,
} from '../../../src/session/session.ts';
import { projectRoot } from '../../support/environment.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

const settings = { ownership: 'none', guards: 'fail', diagnostics: 'failure', ignoreFailedClean: false } as const;
const begin = (clusterName: string) =>
  createSession(sandbox.env, { ...settings, clusterName, context: clusterName, helmreleases: [] });

test('a session is private, and another process sees each change', () => {
  const session = begin('e2e');
  updateSession(session, { ownership: 'made' });
  expect(findSession(sandbox.env, 'e2e')).toEqual(session);
  expect(statSync(session.folder).mode & 0o077).toBe(0);
});

test('a name has one session, which a second start leaves as it is', () => {
  const first = begin('e2e');
  expect(() => begin('e2e')).toThrow('"e2e" is in use already');
  expect(listSessions(sandbox.env)).toEqual([first]);
});

test.each(['..', '../../out', '.hidden', 'arn:aws:eks:eu-west-1:1:cluster/e2e'])(
  'the name %s stays inside the folder',
  (name) => {
    expect(dirname(begin(name).folder)).toBe(join(stateFolder(sandbox.env), 'sessions'));
    expect(listSessions(sandbox.env)).toMatchObject([{ clusterName: name }]);
  },
);

test("a command means the named session, else $KIND_CLUSTER_NAME's, else the only one", () => {
  const a = begin('a');
  expect(chooseSession(sandbox.env)).toEqual(a);
  const b = begin('b');
  expect(chooseSession({ ...sandbox.env, KIND_CLUSTER_NAME: 'b' })).toEqual(b);
  expect(chooseSession({ ...sandbox.env, KIND_CLUSTER_NAME: 'b' }, 'a')).toEqual(a);
  expect(() => chooseSession(sandbox.env)).toThrow('several clusters are up: a, b');
  expect(() => requireSession(sandbox.env, 'c')).toThrow('no cluster named "c" up, only: a, b');
});

test('the state folder goes with the last session', () => {
  const [a, b] = [begin('a'), begin('b')];
  removeSession(a);
  expect(listSessions(sandbox.env)).toEqual([b]);
  removeSession(b);
  expect(existsSync(stateFolder(sandbox.env))).toBe(false);
});

test('a newer format is refused', () => {
  sandbox.write('state/sessions/e2e/session.json', '{ "version": 99 }');
  expect(() => findSession(sandbox.env, 'e2e')).toThrow('has format 99, from a newer kindguard');
});

// Never regenerate this fixture: clusters outlive the release that made them.
test('a session of format 1 still opens, and the command still works with it', async () => {
  cpSync(join(projectRoot, '__tests__/fixtures/session-format-1'), stateFolder(sandbox.env), { recursive: true });
  expect(requireSession(sandbox.env)).toMatchObject({
    id: '0123456789ab',
    clusterName: 'demo',
    ownership: 'made',
    state: 'ready',
    nodes: [
      { name: 'demo-control-plane', role: 'control-plane' },
      { name: 'demo-worker', role: 'worker' },
    ],
  });
  expect(unannotatedFindings(requireSession(sandbox.env))).toMatchObject([{ subject: 'apps/demo', outcome: 'warn' }]);
  const { stdout } = await sandbox.kindguard(['env'], { format: 'text' });
  expect(stdout).toMatch(/KUBECONFIG='\/job\/kindguard\/kubeconfig'.*KINDGUARD_REGISTRY='localhost:5000'/s);
});
