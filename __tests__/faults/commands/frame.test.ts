import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { parse } from 'yaml';
import { auditPatches } from '../../../src/kind/audit.ts';
import { createSession, updateSession } from '../../../src/session/session.ts';
import { projectRoot } from '../../support/environment.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();
const { kindguard } = sandbox;
const noPrograms = { PATH: join(sandbox.folder, 'empty') };

function withClusters(home: string, names: string[], kubeconfig = '/kubeconfig') {
  const env = { KINDGUARD_HOME: join(sandbox.folder, home) };
  for (const clusterName of names) {
    const session = createSession(env, {
      clusterName,
      context: `kind-${clusterName}`,
      ownership: 'made',
      guards: 'off',
      helmreleases: [],
      diagnostics: 'never',
      ignoreFailedClean: false,
    });
    const tools = { kind: `${kubeconfig}/kind`, kubectl: '/tools/kubectl' };
    updateSession(session, { state: 'ready', exported: { kubeconfig, added: true }, tools });
  }
  return env;
}

describe('the exit status', () => {
  test('is 2 for bad input, with nothing but JSON on stdout, on a runner too', async () => {
    const config = sandbox.write('bad.yaml', 'kind: Cluster\nnodse: []\n');
    const summary = sandbox.write('summary.md', '');
    const env = { GITHUB_ACTIONS: 'true', GITHUB_WORKSPACE: sandbox.folder, GITHUB_STEP_SUMMARY: summary };
    const { code, stdout, stderr } = await kindguard(['up', `--config=${config}`], { env });
    expect(code).toBe(2);
    expect(JSON.parse(stdout)).toMatchObject({ version: 1, findings: [{ outcome: 'fail', file: config, line: 2 }] });
    expect(stderr).toMatch(/^::error .*file=bad.yaml,line=2,.*Did you mean "nodes"/m);
    expect(readFileSync(summary, 'utf8')).toContain('1 failed');
  });

  test('is 2 for a flag that does not exist', async () => {
    const call = await kindguard(['up', '--worker=2']);
    expect(call).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('Did you mean --workers?') });
  });

  test('is 1 for a failure, which keeps out of a stdout that is meant for a value', async () => {
    const env = { ...withClusters('failure', ['a']), ...noPrograms };
    const call = await kindguard(['push', 'app:1'], { env, format: 'text' });
    expect(call).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('docker was not found') });
  });

  test('is 0 for down with nothing to do', async () => {
    const call = await kindguard(['down'], { env: noPrograms });
    expect([call.code, JSON.parse(call.stdout)]).toEqual([0, { version: 1, findings: [], causes: [], unread: [] }]);
  });
});

test('up --dry-run needs no Docker, takes every form of flag, and prints only the config', async () => {
  const flags = ['--kind-version=0.31.0', '--node-image', 'kindest/node:v1.36.1', '--no-tune', '--registry', 'false'];
  const env = { ...noPrograms, KIND_CLUSTER_NAME: 'variable' };
  const { code, stdout, stderr } = await kindguard(['up', '--dry-run', ...flags], { env, format: 'text' });
  const node = { image: 'kindest/node:v1.36.1', extraMounts: expect.any(Array) };
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^WARN /)]);
  expect(parse(stdout)).toEqual({
    kind: 'Cluster',
    apiVersion: 'kind.x-k8s.io/v1alpha4',
    name: 'variable',
    kubeadmConfigPatches: auditPatches,
    nodes: ['control-plane', 'worker'].map((role) => ({ role, ...node })),
  });
});

describe('env', () => {
  test('survives eval with any path, and empties what another cluster set', async () => {
    const path = `/it's "$HOME" \`pwd\` \\ é\n*`;
    const { stdout } = await kindguard(['env'], { env: withClusters('odd', ['a'], path), format: 'github' });
    const script = `eval "$1"; printf '%s|' "$KUBECONFIG" "$KIND_CLUSTER_NAME" "$KINDGUARD_REGISTRY" "$PATH"`;
    const shell = await execa('/bin/sh', ['-c', script, 'sh', stdout], {
      env: { PATH: '/b', KINDGUARD_REGISTRY: 'old' },
    });
    expect(shell.stdout).toBe(`${path}|a||${path}:/tools:/b|`);
  });

  test('lists the clusters when several are up, and takes the flag before the variable', async () => {
    const env = withClusters('several', ['a', 'b']);
    const named = { env: { ...env, KIND_CLUSTER_NAME: 'a' }, format: 'text' } as const;
    const [unnamed, byVariable, byFlag] = await Promise.all([
      kindguard(['env'], { env, format: 'text' }),
      kindguard(['env'], named),
      kindguard(['env', '--cluster-name=b'], named),
    ]);
    expect(unnamed).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('clusters are up: a, b') });
    expect(byVariable.stdout).toContain("KIND_CLUSTER_NAME='a'");
    expect(byFlag.stdout).toContain("KIND_CLUSTER_NAME='b'");
  });
});

describe('--context', () => {
  test('refuses a damaged kubeconfig without quoting it', async () => {
    const env = { KUBECONFIG: sandbox.write('damaged', 'users:\n- user:\n    token: hunter2\n   name: a\n') };
    const { code, stdout, stderr } = await kindguard(['guard', '--context=a'], { env });
    expect([code, stdout]).toEqual([2, expect.stringContaining('damaged cannot be used as a kubeconfig')]);
    expect(stdout + stderr).not.toContain('hunter2');
  });

  test('passes over an empty kubeconfig', async () => {
    const files = [sandbox.write('blank', ''), sandbox.write('other', 'contexts: [{name: b, context: {cluster: b}}]')];
    const { code, stdout } = await kindguard(['guard', '--context=a'], { env: { KUBECONFIG: files.join(':') } });
    expect([code, stdout]).toEqual([2, expect.stringContaining('Its contexts: b.')]);
  });
});

test.each([
  ['--config=/dev/zero', 'larger than the limit'],
  ['--kubeconfig=/dev/null', 'is a device'],
])('up refuses %s', async (flag, cause) => {
  const { code, stdout } = await kindguard(['up', '--dry-run', flag], { env: noPrograms });
  expect([code, stdout]).toEqual([2, expect.stringContaining(cause)]);
});

test('a job summary that cannot be written changes no status', async () => {
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: join(sandbox.folder, 'missing', 'summary.md') };
  const { code, stderr } = await kindguard(['up', '--dry-run', '--workers=many'], { env });
  expect([code, stderr]).toEqual([2, expect.not.stringContaining('ENOENT')]);
});

test('down names the clusters that stay up when $KIND_CLUSTER_NAME is none of them', async () => {
  const env = { ...withClusters('stale', ['a']), ...noPrograms, KIND_CLUSTER_NAME: 'gone' };
  const { code, stderr } = await kindguard(['down'], { env });
  expect([code, stderr]).toEqual([0, expect.stringContaining('no cluster named "gone" up, only: a')]);
});

test('an argument that a usage error quotes is no command to the runner', async () => {
  const { code, stderr } = await kindguard(['down', '--job-status=x\n::error::forged']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('\n> ::error::forged')]);
});

test('a post step that runs out of time has shown its cause before it is killed', async () => {
  const summary = sandbox.write('late-summary.md', '');
  const script = `
    import { runInFrame } from './src/commands/frame.ts';
    import { explanationOf, unboundClaim } from './__tests__/support/explanations.ts';
    await runInFrame('step', async ({ onCauses, signal }) => {
      onCauses(explanationOf([unboundClaim]));
      signal.addEventListener('abort', () => process.stdout.write('', () => process.kill(process.pid, 'SIGKILL')));
      process.kill(process.pid, 'SIGINT');
      await new Promise((resolve) => setTimeout(resolve, 60_000));
    });`;
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary, KINDGUARD_HOME: join(sandbox.folder, 'late') };
  const options = { cwd: projectRoot, env, reject: false };
  const { signal, stdout } = await execa(process.execPath, ['--input-type=module', '--eval', script], options);
  expect([signal, stdout]).toEqual(['SIGKILL', expect.stringMatching(/^Cause: .*gp3[^]*^::error .*gp3/m)]);
  expect(readFileSync(summary, 'utf8')).toContain('gp3');
});
