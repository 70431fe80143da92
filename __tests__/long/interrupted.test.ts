import { readdirSync } from 'node:fs';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { describeCluster } from '../support/cluster.ts';
import { interruptibleJob } from '../support/interruptible-job.ts';
import { nothing, processesFor, watchForRemains } from '../support/remains.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

test.each([
  ['while Docker starts the nodes', 'Preparing nodes'],
  ['while kubeadm runs', 'Starting control-plane'],
])('nothing is left when main is killed %s', async (_, logged) => {
  const remains = await watchForRemains(sandbox, 'killed');
  const { step, untilKindLogs } = interruptibleJob(sandbox, { cluster_name: 'killed', job_status: 'cancelled' });
  const main = step('main');
  await untilKindLogs(logged);
  main.kill('SIGKILL');
  await main;
  expect(await processesFor(sandbox, 'killed')).toContainEqual(expect.stringContaining('create cluster'));

  expect(await step('post')).toMatchObject({ exitCode: 0 });
  expect(await remains()).toEqual(nothing);
});

test('a cancel ends main with its cause, and nothing is left', async () => {
  const remains = await watchForRemains(sandbox, 'cancelled');
  const { step, untilKindLogs } = interruptibleJob(sandbox, { cluster_name: 'cancelled', job_status: 'cancelled' });
  const main = step('main');
  await untilKindLogs('Preparing nodes');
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
