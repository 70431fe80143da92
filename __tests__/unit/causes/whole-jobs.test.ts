import { expect, test } from '@jest/globals';
import { isNamed, type Explained } from '../../support/cause-cases.ts';
import { useSandbox } from '../../support/inputs.ts';
import { unpackJournal } from '../../support/journals.ts';
import { jobs, journalOf, mistakes } from '../../support/whole-jobs.ts';

const sandbox = useSandbox();

test.each(jobs.filter(isNamed))('$id', async (job) => {
  unpackJournal(sandbox, journalOf(job));
  const { stdout } = await sandbox.kindguard(['explain', `--from=${journalOf(job)}`]);
  expect(mistakes(job, (JSON.parse(stdout) as Explained).causes)).toEqual([]);
});
