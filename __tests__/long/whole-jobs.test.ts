import { beforeAll, describe, expect, test } from '@jest/globals';
import { silentLog } from '../../src/base/world.ts';
import { renderTests, testsOfSession } from '../../src/diagnostics/stored-tests.ts';
import { explained, isNamed, loadImages } from '../support/cause-cases.ts';
import { useCluster } from '../support/cluster.ts';
import { testImages } from '../support/environment.ts';
import { buildOperator, playJob } from '../support/job-player.ts';
import { keepJournal, keepTests } from '../support/journals.ts';
import { jobs, journalOf, mistakes } from '../support/whole-jobs.ts';

const cluster = useCluster('jobs', ['--workers=0', '--registry=false']);
beforeAll(() => loadImages(cluster, testImages.busybox));

describe.each(['operator', 'chart'])('%s jobs', (sort) => {
  if (sort === 'operator') beforeAll(() => buildOperator(cluster), 900_000);

  test.each(jobs.filter(({ id, journal }) => id.startsWith(`${sort}-`) && !journal))('$id', async (job) => {
    const { failed, output } = await playJob(cluster, job);
    // A job that went another way has another truth, and its journal is not kept.
    expect(output).toMatch(new RegExp(job.prints));
    expect(failed).toBe(job.names !== undefined);

    const { causes } = await explained(cluster);
    if (process.env.KEEP_JOURNALS) {
      await keepJournal(cluster.session().folder, journalOf(job));
      const world = { env: cluster.sandbox.env, log: silentLog, signal: new AbortController().signal };
      const { tests } = await testsOfSession(world, cluster.session());
      if (tests.length > 0) keepTests(renderTests(tests), journalOf(job));
    }
    if (isNamed(job)) expect(mistakes(job, causes)).toEqual([]);
  });
});
