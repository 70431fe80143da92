import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import type { Job } from '../../support/faults/job.ts';
import { bare, expectNothingLeft, succeeds } from '../../support/faults/steps.ts';

const nodesOf = (name: string) => [`${name}-control-plane`, `${name}-worker`];

/** Holds the job at that call. Resolves when it is there, with the function that lets it go on. */
const pauseAt = (job: Job, on: RegExp) =>
  new Promise<() => void>((arrived) => {
    const { promise, resolve } = Promise.withResolvers<undefined>();
    job.rules.push({ on, act: () => (arrived(() => resolve(undefined)), promise) });
  });

test.concurrent('a job removes neither a cluster whose name starts like its own, nor the shared network', () =>
  withFakeHost(async (host, jobA) => {
    const jobB = await host.startJob();
    const a = await jobA.use({ ...bare, cluster_name: 'e2e' });
    const b = await jobB.use({ ...bare, cluster_name: 'e2e-2' });
    await Promise.all([succeeds(a.main()), succeeds(b.main())]);

    await succeeds(a.post());
    await expectNothingLeft(host, jobA, nodesOf('e2e-2'));
    await succeeds(b.post());
    await expectNothingLeft(host, jobB);
    expect([...jobA.calls, ...jobB.calls].filter((call) => /^docker (network|system)/.test(call))).toEqual([]);
  }),
);

test.concurrent.each([
  { phase: 'has no node yet', on: /^docker run/, refusal: /another job is creating a cluster named "kind"/ },
  { phase: 'has its nodes', on: /^kind get kubeconfig/, refusal: /the job that made it is still running/ },
])('a job cannot take or replace the name of one that $phase', ({ on, refusal }) =>
  withFakeHost(async (host, jobA) => {
    const jobB = await host.startJob();
    const [a, b] = [await jobA.use(bare), await jobB.use({ ...bare, existing: 'replace' })];
    const paused = pauseAt(jobA, on);
    const mainA = a.main();
    const resume = await paused;
    const held = await host.contents();

    expect(await b.main()).toMatchObject({ code: 1, log: expect.stringMatching(refusal) });
    await succeeds(b.post('failure'));
    await expectNothingLeft(host, jobB, held);

    resume();
    await succeeds(mainA);
    expect(await host.contents()).toEqual(nodesOf('kind'));
  }),
);

test.concurrent('a registry port that another job is about to publish is not taken from it', () =>
  withFakeHost(async (host, jobA) => {
    const inputs = { ...(await host.inputs()), ...bare, registry: 'http' };
    const paused = pauseAt(jobA, /^docker run/);
    const mainA = (await jobA.use({ ...inputs, cluster_name: 'a' })).main();
    const resume = await paused;

    const b = await (await host.startJob()).use({ ...inputs, cluster_name: 'b' });
    expect((await b.main()).log).toContain(`port ${inputs.registry_port} is taken`);
    resume();
    await succeeds(mainA);
  }),
);

test.concurrent('jobs that fill one empty tool cache at once all get their tools', () =>
  withFakeHost(async (host, job) => {
    const env = { RUNNER_TOOL_CACHE: `${job.sandbox.folder}/tools` };
    const jobs = [job, await host.startJob(), await host.startJob()];
    // Each has found the cache empty before any of them fills it.
    const { promise: allAsked, resolve } = Promise.withResolvers<undefined>();
    let asked = 0;
    host.rules.push({ on: /^GET \/kind$/, act: () => (++asked === jobs.length && resolve(undefined), allAsked) });

    const runs = await Promise.all(
      jobs.map(async (job) => succeeds((await job.use({ install_only: 'true' }, env)).main())),
    );
    expect(runs.filter(({ log }) => log.includes('::debug::Caching tool kindguard-kind '))).toHaveLength(1);
  }),
);

test.concurrent('a claim that its holder releases while it is being read is taken', () =>
  withFakeHost(async (host, job) => {
    host.docker.volumes.set('kindguard-claim-kind', {});
    const releases = [() => host.docker.volumes.clear()];
    job.rules.push({ on: /^docker volume inspect/, act: () => releases.shift()?.() });

    await succeeds((await job.use(bare)).main());
    expect(releases).toEqual([]);
  }),
);

test.concurrent.each([
  { when: 'before the start', on: /^docker info/, cause: /kindguard did not make it/ },
  { when: 'between the check and the creation', on: /^kind create/, cause: /chart-testing-control-plane is in use/ },
])('a cluster that plain kind made $when fails main, and post leaves it', ({ on, cause }) =>
  withFakeHost(async (host, job) => {
    job.rules.push({ on, act: () => host.addCluster('chart-testing') });
    const use = await job.use({ ...bare, cluster_name: 'chart-testing' });

    expect(await use.main()).toMatchObject({ code: 1, log: expect.stringMatching(cause) });
    await succeeds(use.post('failure'));
    await expectNothingLeft(host, job, nodesOf('chart-testing'));
  }),
);

test.concurrent('two uses in one job share a kubeconfig, and each post step removes its own part', () =>
  withFakeHost(async (host, job) => {
    const first = await job.use({ ...bare, cluster_name: 'first' });
    const second = await job.use({ ...bare, cluster_name: 'second' });
    await succeeds(first.main());
    const { kubeconfig = '' } = (await succeeds(second.main())).outputs;
    const contexts = (): unknown => parse(readFileSync(kubeconfig, 'utf8'));
    expect(contexts()).toMatchObject({
      contexts: [{ name: 'kind-first' }, { name: 'kind-second' }],
      'current-context': 'kind-second',
    });

    await succeeds(second.post());
    expect(contexts()).toMatchObject({ contexts: [{ name: 'kind-first' }], 'current-context': 'kind-first' });
    expect(await host.contents()).toEqual(nodesOf('first'));
    await succeeds(first.post());
    await expectNothingLeft(host, job);
  }),
);

test.concurrent.each([
  { existing: 'refuse', code: 1, creations: 1, left: nodesOf('kind') },
  { existing: 'reuse', code: 0, creations: 1, left: nodesOf('kind') },
  { existing: 'replace', code: 0, creations: 2, left: [] },
])('a second use of one name in a job follows existing: $existing', ({ existing, code, creations, left }) =>
  withFakeHost(async (host, job) => {
    const [first, second] = [await job.use(bare), await job.use({ ...bare, existing })];
    await succeeds(first.main());
    expect(await second.main()).toMatchObject({ code });
    expect(job.calls.filter((call) => call.startsWith('kind create'))).toHaveLength(creations);

    await succeeds(second.post());
    expect(await host.contents()).toEqual(left);
    await succeeds(first.post());
    await expectNothingLeft(host, job);
  }),
);
