import { afterEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { containersOf, docker } from '../support/docker.ts';
import { startJob, type Job, type StepRun } from '../support/faults/job.ts';
import { realHost } from '../support/faults/real-host.ts';
import { expectNothingLeft, succeeds } from '../support/faults/steps.ts';

const jobs: Job[] = [];

async function newJob(): Promise<Job> {
  const job = await startJob(realHost);
  jobs.push(job);
  return job;
}

afterEach(() => {
  for (const job of jobs.splice(0)) job.end();
});

const oneNode = { workers: '0', diagnostics: 'never' };

/** Asks the cluster through the kubeconfig that the step exported. */
async function nodeSeenBy({ outputs: { kubeconfig }, path }: StepRun): Promise<string> {
  const env = { KUBECONFIG: kubeconfig, PATH: path };
  return (await execa('kubectl', ['get', 'nodes', '--output=name'], { env })).stdout;
}

const kindNetworks = async () =>
  (await docker(['network', 'ls', '--quiet', '--filter=name=^kind$'])).split('\n').filter(Boolean);

test('two jobs that start together, before kind has made its network, each get a cluster and a registry', async () => {
  // Outside the lab the network may be the user's own. Where it exists, the race is for the registry's port alone.
  if (process.env.LAB_HOME) await execa('docker', ['network', 'rm', 'kind'], { reject: false });
  const before = await realHost.contents();
  const [jobA, jobB] = [await newJob(), await newJob()];
  const a = await jobA.use({ ...oneNode, cluster_name: 'race-a' });
  const b = await jobB.use({ ...oneNode, cluster_name: 'race-b' });

  const [mainA, mainB] = await Promise.all([succeeds(a.main()), succeeds(b.main())]);
  expect(mainA.outputs.registry).not.toBe(mainB.outputs.registry);
  expect(await nodeSeenBy(mainA)).toBe('node/race-a-control-plane');

  await succeeds(a.post());
  expect(await nodeSeenBy(mainB)).toBe('node/race-b-control-plane');
  expect((await fetch(`http://${mainB.outputs.registry}/v2/`)).status).toBe(200);

  await succeeds(b.post());
  for (const job of [jobA, jobB]) await expectNothingLeft(realHost, job, before);
  expect(await kindNetworks()).toHaveLength(1);
});

test('of two jobs that start together with one name, one is refused and leaves the other alone', async () => {
  const before = await realHost.contents();
  const both = [await newJob(), await newJob()];
  const inputs = { ...oneNode, cluster_name: 'same', registry: 'false', wait: '0s', existing: 'replace' };
  const started = await Promise.all(
    both.map(async (job) => {
      const use = await job.use(inputs);
      return { use, main: await use.main() };
    }),
  );
  const [winner, loser] = started.toSorted((a, b) => Number(a.main.code) - Number(b.main.code));
  expect([winner!.main.code, loser!.main.code]).toEqual([0, 1]);
  expect(loser!.main.log).toMatch(/another job is creating|the job that made it is still running/);

  await succeeds(loser!.use.post('failure'));
  expect(await nodeSeenBy(winner!.main)).toBe('node/same-control-plane');

  await succeeds(winner!.use.post());
  for (const job of both) await expectNothingLeft(realHost, job, before);
});

test('one job uses the action twice, and each post step removes its own cluster and context', async () => {
  const before = await realHost.contents();
  const job = await newJob();
  const quick = { ...oneNode, registry: 'false', wait: '0s' };
  const first = await job.use({ ...quick, cluster_name: 'first' });
  const second = await job.use({ ...quick, cluster_name: 'second' });

  await succeeds(first.main());
  const main = await succeeds(second.main());
  expect(await nodeSeenBy(main)).toBe('node/second-control-plane');

  await succeeds(second.post());
  expect(await containersOf('second')).toEqual([]);
  expect(await nodeSeenBy(main)).toBe('node/first-control-plane');

  await succeeds(first.post());
  await expectNothingLeft(realHost, job, before);
});
