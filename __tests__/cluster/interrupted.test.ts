import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { NotYet, poll } from '../../src/base/poll.ts';
import type { RawInputs } from '../../src/lifecycle/inputs.ts';
import { describeCluster } from '../support/cluster.ts';
import { containersOf } from '../support/docker.ts';
import { projectRoot, testInputs, toolCache } from '../support/environment.ts';
import { nothing, watchForRemains } from '../support/remains.ts';
import { runnerJob } from '../support/runner-step.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

function job(inputs: RawInputs, { env: base, folder } = sandbox) {
  const { env } = runnerJob(folder, { ...testInputs, diagnostics: 'never', ...inputs }, toolCache);
  const options = () => ({ env: { ...base, ...env() }, extendEnv: false, reject: false as const, all: true as const });
  const entry = (step: string) => [join(projectRoot, `dist/${step}.mjs`)];
  return {
    step: (step: 'main' | 'post') => execa(process.execPath, entry(step), options()),
    /** Under a shell that stands for the runner, in a process group that the test can end as a dying machine would. */
    mainUnderRunner: () =>
      execa('sh', ['-c', '"$@"; sleep 300', 'sh', process.execPath, ...entry('main')], {
        ...options(),
        detached: true,
      }),
  };
}

const until = (holds: () => Promise<boolean> | boolean) =>
  poll({ within: 120_000, every: 20, signal: new AbortController().signal }, async () => {
    if (!(await holds())) throw new NotYet(holds.toString());
  });

const kindHasLogged = (name: string, text: string) => () =>
  readFileSync(join(sandbox.folder, `state/sessions/${name}/kind-create.log`), 'utf8').includes(text);

test.each([
  ['while Docker starts the nodes', 'Preparing nodes'],
  ['while kubeadm runs', 'Starting control-plane'],
])('nothing is left when main is killed %s', async (_, logged) => {
  const remains = await watchForRemains(sandbox, 'killed');
  const { step } = job({ cluster_name: 'killed', job_status: 'cancelled' });
  const main = step('main');
  await until(kindHasLogged('killed', logged));
  main.kill('SIGKILL');
  await main;
  expect((await remains()).processes).toContainEqual(expect.stringContaining('create cluster'));

  expect(await step('post')).toMatchObject({ exitCode: 0 });
  expect(await remains()).toEqual(nothing);
});

test('a cancel ends main with its cause, and nothing is left', async () => {
  const remains = await watchForRemains(sandbox, 'cancelled');
  const { step } = job({ cluster_name: 'cancelled', job_status: 'cancelled' });
  const main = step('main');
  await until(kindHasLogged('cancelled', 'Preparing nodes'));
  main.kill('SIGINT');

  expect(await main).toMatchObject({ exitCode: 1, all: expect.stringContaining('cancelled by SIGINT') });
  expect(await step('post')).toMatchObject({ exitCode: 0 });
  expect(await remains()).toEqual(nothing);
});

test('a failed create prints the telling lines, saves the logs, and leaves nothing', async () => {
  const remains = await watchForRemains(sandbox, 'broken');
  const patch = 'kind: ClusterConfiguration\nnetworking: { dnsDomain: not_a_domain }';
  const config = JSON.stringify({ kubeadmConfigPatches: [patch] });
  const { code, findings } = await describeCluster('broken', sandbox).up([`--config=${config}`, '--diagnostics=never']);

  expect(code).toBe(1);
  expect(findings[0]?.message).toMatch(
    /^kind could not create the cluster[^]*dnsDomain: Invalid value: "not_a_domain"/,
  );
  expect(readdirSync(/The logs are in (\S+)\. /.exec(findings[0]!.message)![1]!)).toEqual([
    'broken-control-plane.log',
    'kind.log',
  ]);
  expect(await remains()).toEqual(nothing);
});

test("a cluster is safe while its job runs, recognised once its runner has died, and reclaimed by 'replace'", async () => {
  const next = describeCluster('orphan');
  const remains = await watchForRemains(next.sandbox, 'orphan');
  const runner = job({ cluster_name: 'orphan' }).mainUnderRunner();
  await until(kindHasLogged('orphan', 'Starting control-plane'));
  const messageOf = async (flags: string[]) => (await next.up(flags)).findings[0]?.message;

  expect(await messageOf(['--existing=replace'])).toMatch(
    /the job that made it is still running|another job is creating/,
  );
  const { pid: kind } = JSON.parse(
    readFileSync(join(sandbox.folder, 'state/sessions/orphan/kind-create.process'), 'utf8'),
  ) as { pid: number };
  for (const group of [runner.pid!, kind]) process.kill(-group, 'SIGKILL');
  await runner;
  expect(await messageOf([])).toMatch(
    /left by a kindguard job whose runner has died\. To reclaim it, set "existing: replace"/,
  );
  expect(await containersOf('orphan')).toEqual(['orphan-control-plane', 'orphan-worker']);

  expect(await next.up(['--existing=replace', '--workers=0', '--registry=false', '--wait=0s'])).toMatchObject({
    code: 0,
    findings: [{ check: 'ready', outcome: 'skipped' }],
  });
  expect(await containersOf('orphan')).toEqual(['orphan-control-plane']);
  await next.kindguard(['down']);
  expect(await remains()).toEqual(nothing);
  next.sandbox.remove();
});
