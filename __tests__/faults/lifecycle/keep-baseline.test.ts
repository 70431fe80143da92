import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { poll } from '../../../src/base/poll.ts';
import type { RawInputs } from '../../../src/inputs/inputs.ts';
import { filterSocket } from '../../../src/recording/cluster-filter.ts';
import { requireSession } from '../../../src/session/session.ts';
import { startCacheService, type CacheService } from '../../support/cache-service.ts';
import { withFakeHost, type FakeHost } from '../../support/faults/fake-host.ts';
import type { Job } from '../../support/faults/job.ts';
import { bare, expectNothingLeft, succeeds } from '../../support/faults/steps.ts';
import { tarOf } from '../../support/tar.ts';

const commit = '3f9c2a41d07b'.padEnd(40, '0');

interface Run {
  inputs?: RawInputs;
  /** The job's own steps. */
  work?: () => unknown;
}

type RunJob = (status: string, run?: Run) => Promise<string>;

/** `run` gives the log of a post step that succeeded and left nothing. */
const withCache = (work: (run: RunJob, cache: CacheService, job: Job, host: FakeHost) => Promise<void>) =>
  withFakeHost(async (host, job) => {
    const cache = await startCacheService();
    const env = { ...cache.envFor('main'), GITHUB_SHA: commit, RUNNER_DEBUG: '1' };
    const run: RunJob = async (status, { inputs, work } = {}) => {
      const use = await job.use({ ...bare, guards: 'fail', diagnostics: 'failure', ...inputs }, env);
      await succeeds(use.main());
      await work?.();
      const { log } = await succeeds(use.post(status));
      await expectNothingLeft(host, {
        ...job,
        leftovers: () => job.leftovers().filter((each) => !/^kindguard-diagnostics/.test(each)),
      });
      return log;
    };
    await work(run, cache, job, host).finally(cache.close);
  });

/** On a busy machine saving would be given up, so the cluster's deletion lasts until saving has ended. */
const withSlowDeletion = (job: Job) =>
  job.rules.push({
    on: /^docker rm/,
    async act() {
      // Twice in a row, since one look may fall between the two programs.
      let idleLooks = 0;
      await poll({ within: 30_000, every: 300, signal: new AbortController().signal }, () => {
        idleLooks = /baseline-maker|cache-client/.test(job.leftovers().join()) ? 0 : idleLooks + 1;
        expect(idleLooks).toBe(2);
        return Promise.resolve();
      });
      return undefined;
    },
  });

test("a failed job names the commit of its own leg's green run, which said nothing", () =>
  withCache(async (run, cache, job) => {
    withSlowDeletion(job);
    const inputs = { job_matrix: '{ "leg": "a" }' };
    const green = await run('success', { inputs });
    expect(green).toContain('The baseline was saved');
    expect(green).not.toMatch(/^::(error|warning|notice).*(cache|baseline)/im);

    const compared = 'Compared with the last green run, of commit 3f9c2a41d07b.';
    expect(await run('failure', { inputs })).toContain(compared);
    expect(readFileSync(join(job.sandbox.folder, 'files/STEP_SUMMARY'), 'utf8')).toContain(compared);
    expect(await run('cancelled')).toContain('No baseline: the cache has none from a green run of this job.');
    expect(cache.entries).toHaveLength(1);
  }));

test.each<RawInputs>([{ baseline: 'false' }, { diagnostics: 'never' }])('with %j the cache is not asked', (inputs) =>
  withCache(async (run, cache) => {
    expect((await run('success', { inputs })) + (await run('failure', { inputs }))).not.toMatch(/baseline/i);
    expect(cache.operations.filter((each) => each.includes('Cache'))).toEqual([]);
  }),
);

test.each<[string, (job: Job) => unknown]>([
  ['a test failed', (job) => job.kindguard(['run', '--', 'false'])],
  [
    '"checks" failed',
    (job) => job.kindguard(['check', job.sandbox.write('checks.yaml', 'tests: [{ name: a, steps: [run: exit 3] }]')]),
  ],
  ['the recorder does not answer', (job) => rmSync(filterSocket(requireSession(job.sandbox.env)))],
])('a job that succeeded saves nothing where %s', (said, work) =>
  withCache(async (run, cache, job) => {
    withSlowDeletion(job);
    expect(await run('success', { work: () => work(job) })).toContain(`The baseline was not saved: ${said}`);
    expect(cache.entries).toEqual([]);
  }),
);

test('a cache that does not answer holds up neither a green job nor a failed one', () =>
  withCache(async (run, cache) => {
    cache.fault = (operation) => (operation.includes('Cache') ? new Promise(() => undefined) : undefined);
    expect(await run('success')).toMatch(/The baseline was not saved: .*(the time ran out|not finished)/);
    expect(await run('failure')).toMatch(/^No baseline: the cache.* did not answer/m);
  }));

test('an entry that takes all memory to validate costs only the comparison', () =>
  withCache(async (run, cache) => {
    const json = `{"format":1,"tests":[${'{},'.repeat(8_000_000)}{}]}`;
    const body = gzipSync(await tarOf({ 'baseline.json': json }));
    const found = { ok: true, signed_download_url: cache.envFor().ACTIONS_RESULTS_URL };
    cache.fault = (operation) =>
      ({ download: { code: 200, body }, GetCacheEntryDownloadURL: { code: 200, body: found } })[operation];
    expect(await run('failure')).toMatch(/^No baseline: /m);
  }));

test('down --baseline with a wrong folder says so, and still deletes the cluster', () =>
  withFakeHost(async (host, job) => {
    await succeeds((await job.use({ ...bare, guards: 'fail' })).main());
    const { log } = await succeeds(job.kindguard(['down', '--job-status=failure', '--baseline=nowhere']));
    expect(log).toContain('No baseline: --baseline: nowhere does not exist');
    expect(await host.contents()).toEqual([]);
  }));
