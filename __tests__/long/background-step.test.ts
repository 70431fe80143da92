// act has no background steps, so these tests play the runner, by its BackgroundStepCoordinator.cs.
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import type { Step } from '../support/act.ts';
import { docker, ensureImage, webDockerfile } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';
import { interruptibleJob } from '../support/interruptible-job.ts';
import { yamlExample } from '../support/manual.ts';
import { nothing, watchForRemains } from '../support/remains.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

const passed = { exitCode: 0, all: expect.not.stringMatching(/::(error|warning)/) };

test("the manual's recipe runs the image that was built beside the start", async () => {
  await ensureImage(testImages.busybox);
  const remains = await watchForRemains(sandbox, 'beside');
  const [cluster, build, wait, deploy] = yamlExample('docs/steps.md', 'background: true') as Step[];
  expect([cluster, wait]).toEqual([
    { uses: 'OWNER/kindguard@v1', id: 'cluster', background: true },
    { wait: 'cluster' },
  ]);
  const { step, exported } = interruptibleJob(sandbox, { cluster_name: 'beside', job_status: 'success' });
  sandbox.write('repo/Dockerfile', webDockerfile);
  const run = ({ run = '' }: Step = {}, env = {}) =>
    execa('bash', ['-e', '-c', run], {
      cwd: join(sandbox.folder, 'repo'),
      env: { ...sandbox.env, ...env },
      all: true,
      reject: false,
    });

  const beside = await Promise.all([step('main'), run(build)]);
  const added = readFileSync(join(sandbox.folder, 'GITHUB_PATH'), 'utf8').trim().split('\n');
  const deployed = await run(deploy, { ...exported(), PATH: [...added, process.env.PATH].join(delimiter) });
  const post = await step('post');
  await docker(['rmi', '--force', 'app:dev']);

  expect([...beside, deployed, post]).toMatchObject([passed, passed, passed, passed]);
  expect(deployed.all).toMatch(/PASS +wait/);
  expect(await remains()).toEqual(nothing);
});

test('a post step that comes with no state while kubeadm runs stops the main step, and leaves nothing', async () => {
  const remains = await watchForRemains(sandbox, 'overtaken');
  const { step, untilKindLogs } = interruptibleJob(sandbox, { cluster_name: 'overtaken', job_status: 'success' });
  const main = step('main');
  await untilKindLogs('Starting control-plane');
  // The runner reads this file only when the step has ended.
  sandbox.write('GITHUB_STATE', '');

  expect(await step('post')).toMatchObject(passed);
  expect(await main).toMatchObject({ exitCode: 1, all: expect.stringContaining('cancelled by SIGTERM') });
  expect(await remains()).toEqual(nothing);
});
