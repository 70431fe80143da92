import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import type { RawInputs } from '../../src/inputs/inputs.ts';
import { actionStep, runWorkflow, type JobRun } from '../support/act.ts';
import { useCluster } from '../support/cluster.ts';
import { containersOf } from '../support/docker.ts';
import { projectRoot } from '../support/environment.ts';
import { createSandbox } from '../support/sandbox.ts';

const play = (recording: string, release: string) => ({
  run: `node "$PLAYER" ${recording} ${release}`,
  env: { PLAYER: join(projectRoot, '__tests__/support/play-recording.ts') },
});

const told = ({ annotations }: JobRun) =>
  annotations.map(({ stage, level, message }) => `${stage} ${level} ${message}`);

describe('jobs on one standing cluster', () => {
  const cluster = useCluster('guarded', ['--workers=0', '--registry=false', '--guards=off']);
  const sandbox = createSandbox();
  afterAll(() => sandbox.remove());
  const job = async (inputs: RawInputs, ...steps: object[]) => {
    const reuse = {
      cluster_name: cluster.name,
      existing: 'reuse',
      workers: '0',
      registry: 'false',
      diagnostics: 'never',
    };
    return runWorkflow(sandbox, [actionStep({ ...reuse, wait: '0s', ...inputs }), ...steps]);
  };

  test('a job that failed before any release existed gets the report, and post keeps its status', async () => {
    const run = await job({ helmreleases: 'apps/demo' }, { name: 'tests', run: 'exit 1' });
    expect(run.steps).toMatchObject({ 'Main tests': 'failure', 'Post kindguard': 'success' });
    expect(run.annotations).toMatchObject([
      { stage: 'Post', level: 'error', message: expect.stringContaining('no HelmRelease ever matched') },
    ]);
  });

  test('a healthy job has no annotation', async () => {
    const run = await job({ helmreleases: 'apps/demo', guards: 'strict' }, play('clean-upgrade', 'apps/demo'));
    expect([run.code, told(run)]).toEqual([0, []]);
    expect(run.log).toMatch(/apps\/demo.*was not torn down/);
  });

  test('what a call found while its output was captured is annotated in post', async () => {
    const run = await job({}, { run: 'output=$(kindguard guard helmreleases --select typo 2>&1) || true' });
    expect([run.code, told(run)]).toEqual([0, [expect.stringMatching(/^Post error .*typo/)]]);
  });

  test('an uninstall of a release that a checks file selects turns the post step red, at that line', async () => {
    const tests = 'tests:\n  - name: it is there\n    steps:\n      - object: { of: namespace/apps }\n';
    sandbox.write('repo/checks.yaml', `guards:\n  helmreleases:\n    select: [apps/web]\n${tests}`);
    const run = await job(
      {},
      { run: 'kindguard check checks.yaml' },
      { name: 'tests', ...play('outside-helm-uninstall', 'apps/web') },
    );
    expect(run.steps).toMatchObject({ 'Main tests': 'success', 'Post kindguard': 'failure' });
    expect(run.annotations).toMatchObject([
      {
        stage: 'Post',
        level: 'error',
        file: 'checks.yaml',
        line: 3,
        message: expect.stringContaining('was torn down'),
      },
    ]);
    expect(run.summary).toContain('```mermaid');
  });
});

test('a job that deletes its own cluster stays green, and is judged on what was recorded', async () => {
  const sandbox = createSandbox();
  const inputs = { cluster_name: 'self-deleting', workers: '0', registry: 'false', helmreleases: 'demo' };
  const run = await runWorkflow(sandbox, [
    actionStep(inputs),
    play('clean-install', 'apps/demo'),
    { run: 'kind delete cluster' },
  ]);
  sandbox.remove();
  expect([run.code, told(run), await containersOf(inputs.cluster_name)]).toEqual([0, [], []]);
  expect(run.log).toMatch(/apps\/demo.*was not torn down/);
});
