import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { describeCluster } from '../support/cluster.ts';
import { containersOf } from '../support/docker.ts';
import { interruptibleJob } from '../support/interruptible-job.ts';
import { nothing, watchForRemains } from '../support/remains.ts';
import { createSandbox } from '../support/sandbox.ts';

const sandbox = createSandbox();
afterAll(() => sandbox.remove());

test("a cluster is safe while its job runs, recognised once its runner has died, and reclaimed by 'replace'", async () => {
  const next = describeCluster('orphan');
  const remains = await watchForRemains(next.sandbox, 'orphan');
  const job = interruptibleJob(sandbox, { cluster_name: 'orphan' });
  const runner = job.mainUnderRunner();
  await job.untilKindLogs('Starting control-plane');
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
