import { beforeAll, describe, expect, test } from '@jest/globals';
import { caseSets, explained, isNamed, loadImages, playCases, readCases, wrongAnswer } from '../support/cause-cases.ts';
import { useCluster } from '../support/cluster.ts';
import { projectRoot, testImages } from '../support/environment.ts';
import { keepJournal } from '../support/journals.ts';

describe.each(caseSets)('the cases of %s, all on one cluster', (set) => {
  const cluster = useCluster(set);
  // As in a user's job, the manifests are committed, so their words are not hidden.
  cluster.sandbox.env.GITHUB_WORKSPACE = projectRoot;
  const cases = readCases(set);
  beforeAll(async () => {
    await loadImages(cluster, ...Object.values(testImages));
    await playCases(cluster, cases);
    await explained(cluster);
    if (process.env.KEEP_JOURNALS) await keepJournal(cluster.session().folder, set);
  }, 600_000);

  test.each(cases.filter(isNamed))('$id', async (truth) => {
    expect(wrongAnswer(truth, (await explained(cluster, `--namespace=${truth.namespace}`)).causes)).toBeUndefined();
  });
});
