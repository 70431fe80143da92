import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { baselineOf } from '../../../src/baseline/reduce.ts';
import { explain, type Method } from '../../../src/causes/explain.ts';
import { rankingKeys } from '../../../src/causes/order.ts';
import { storedTests } from '../../../src/diagnostics/stored-tests.ts';
import { readJournal } from '../../../src/recording/journal.ts';
import { causeFixtures, isNamed, wrongAnswer, type Explained, type Truth } from '../../support/cause-cases.ts';
import { useSandbox } from '../../support/inputs.ts';
import { unpackJournal } from '../../support/journals.ts';
import { jobs, journalOf, mistakes, type Job } from '../../support/whole-jobs.ts';

const sandbox = useSandbox();

async function read(name: string) {
  const path = unpackJournal(sandbox, name);
  return { recording: await readJournal(path), tests: storedTests(dirname(path)).tests };
}

async function baselineFrom(id: string) {
  const { recording, tests } = await read(journalOf({ id }));
  return baselineOf(recording, tests, explain(recording, { tests }).explanation.causes);
}

/** With no test report. */
async function causesOf(job: Job, method?: Method) {
  const { recording } = await read(journalOf(job));
  const baseline = job.baseline === undefined ? undefined : await baselineFrom(job.baseline);
  return explain(recording, { baseline }, method).explanation.causes.map((cause) => ({
    ...cause,
    victims: [],
    blamed: cause.isBlamed,
  }));
}

test.each(jobs.filter(isNamed))('$id, from the cluster alone', async (job) => {
  expect(mistakes(job, await causesOf(job))).toEqual([]);
});

describe.each(jobs.filter(({ id }) => id.startsWith('operator-')))("$id, with its suite's report", (job) => {
  test('has its cause, at the line of the failed test', async () => {
    unpackJournal(sandbox, journalOf(job));
    const { stdout } = await sandbox.kindguard(['explain', `--from=${journalOf(job)}`]);
    const { causes } = JSON.parse(stdout) as Explained;
    expect(mistakes(job, causes)).toEqual([]);
    expect(causes.filter(({ blamed }) => blamed)).toMatchObject(
      job.test ? [{ test: { name: job.test, file: 'operator/e2e_test.go', line: expect.any(Number) } }] : [],
    );
  });

  test('lists what the green run had too as usual', async () => {
    const { recording, tests } = await read(journalOf(job));
    const { causes, usual = [] } = explain(recording, {
      tests,
      baseline: await baselineFrom('operator-healthy'),
    }).explanation;
    expect([usual, causes].map((list) => list.some(({ message }) => message.includes('usage report')))).toEqual([
      job.id !== 'operator-forbidden-service',
      false,
    ]);
  });
});

test.each([
  ['operator-wrong-secret-name', 'secretName is "wiki-auth", where in the last green run it was "wiki-login"'],
  ['operator-stuck-finalizer', 'In the last green run deployment/site-operator deleted it'],
])('the cause of %s says how the green run differed', async (id, difference) => {
  const { recording, tests } = await read(journalOf({ id }));
  const { causes } = explain(recording, { tests, baseline: await baselineFrom('operator-healthy') }).explanation;
  expect(causes[0]?.message).toContain(difference);
});

const ofRealSoftware = JSON.parse(readFileSync(join(causeFixtures, 'real-software.json'), 'utf8')) as Record<
  string,
  Truth[]
>;

test.each(Object.keys(rankingKeys))('without the key "%s", some whole job gets another first cause', async (left) => {
  const keys = Object.entries(rankingKeys).flatMap(([name, key]) => (name === left ? [] : key));
  const wrong: string[] = [];
  for (const job of jobs.filter(({ names }) => names))
    if (wrongAnswer(job, await causesOf(job, { keys }))) wrong.push(job.id);
  for (const [name, truths] of Object.entries(ofRealSoftware))
    for (const truth of truths.filter(({ names, namespace }) => names && !namespace))
      if (wrongAnswer(truth, explain((await read(name)).recording, {}, { keys }).explanation.causes))
        wrong.push(truth.id);
  expect(wrong).not.toEqual([]);
});
