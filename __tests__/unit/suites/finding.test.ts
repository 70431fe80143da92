import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { renderJunit } from '../../../src/report/junit.ts';
import { reportSizeLimit } from '../../../src/suites/reports/read-report.ts';
import { at, fixture, named, outcomes, outputOf, useJob } from '../../support/suites.ts';

const job = useJob();

const nothing = { tests: [], unread: [] };
const undated = '<testsuite><testcase name="a" time="1"><failure message="no"/></testcase></testsuite>';

test('finds a report by its content, whatever its name', async () => {
  job.write('_out/e2e/results.1', undated);
  job.write('package.json', '{"name": "shop"}');
  job.write('pom.xml', '<project/>');
  expect(await job.read()).toMatchObject({ tests: [{ name: 'a' }], unread: [] });
});

test("leaves alone other people's folders, and our own results", async () => {
  for (const folder of ['node_modules/x', 'vendor/x', 'go/pkg/mod/x@v1.2.0']) job.write(`${folder}/junit.xml`, undated);
  job.write('results.xml', renderJunit([{ check: 'checks', subject: 'a', outcome: 'fail', message: 'no' }]));
  expect(await job.read()).toEqual(nothing);
  expect(outcomes((await job.read({ globs: ['vendor/**/*.xml'] })).tests)).toEqual(['a: failed']);
});

test.each([
  ['was written before the session', undated, at('29:00')],
  ['was copied in, with zoned times', fixture('reports/ginkgo.json'), at('41:07')],
  ['was copied in, with local times', fixture('reports/ginkgo.xml'), at('41:07')],
])('a report that %s is of another run', async (_, text, time) => {
  job.write('old', text, time);
  const since = at('40:00');
  expect(await job.read({ since })).toEqual(nothing);
  expect(await job.read({ since, globs: ['old'] })).toEqual({
    tests: [],
    unread: [expect.stringMatching(/^the test report old: it is from another run/)],
  });
});

test('a committed report counts only once the job has written it anew', async () => {
  job.write('test/data/junit [1].xml', undated);
  const git = (...args: string[]) => execFileSync('git', args, { cwd: job.path('test'), stdio: 'ignore' });
  git('init');
  git('add', '.');
  expect(await job.read()).toEqual(nothing);
  job.write('test/data/junit [1].xml', undated.replace('"a"', '"again"'));
  expect(outcomes((await job.read()).tests)).toEqual(['again: failed']);
});

test('what cannot be read is listed with its reason, and the rest is read', async () => {
  job.write('good.xml', undated);
  job.write('broken.json', '[{"SuitePath": secret-value\n]');
  job.write('other.json', '[{"SuitePath": 1}\n]');
  job.write('deep.xml', '<testsuite>'.repeat(200));
  truncateSync(job.write('large.xml', undated), reportSizeLimit + 1);
  const files = [
    job.write('notes.txt', 'hello'),
    job.write('empty.xml', ''),
    job.path('missing.xml'),
    job.path('test'),
  ];
  const { tests, unread } = await job.read({ files, globs: ['reports/*.xml'], until: Date.now() + 1e12 });
  expect(outcomes(tests)).toEqual(['a: failed']);
  expect(unread.map((line) => line.replace('the test report ', '')).sort()).toEqual([
    'broken.json: it is not valid JSON',
    'deep.xml: it is nested deeper than the limit of 100',
    'empty.xml: it is empty',
    'large.xml: it is larger than the limit of 64 MiB',
    'missing.xml: it does not exist',
    `notes.txt: it is not a suite's JUnit XML, Ginkgo's JSON or the output of "go test -json"`,
    'other.json: it is not as Ginkgo 2 writes it, at 0.SuitePath',
    'reports/*.xml: no file matches',
    'test: it is not a file',
  ]);
});

test("a DTD's entities are not expanded", async () => {
  job.write('a.xml', `<!DOCTYPE x [<!ENTITY e "expanded">]>${undated.replace('"no"', '"&e;"')}`);
  expect(JSON.stringify(await job.read({ globs: ['a.xml'] }))).not.toContain('expanded');
});

test('a test that several reports and the output show is one, with the best of each', async () => {
  job.report('ginkgo.json');
  const alone = await job.read();
  job.report('ginkgo.xml');
  job.ran(outputOf('ginkgo-plain'));
  const { tests } = await job.read();
  expect(tests.filter(({ scope }) => scope === 'test')).toEqual(alone.tests);
  expect(tests[0]).toMatchObject({ scope: 'command', hasFailedPart: true });
});

test('the output gives exact times to the tests of a report that has none', async () => {
  job.report('go-junit-report.xml');
  job.ran(outputOf('go-v'));
  const failed = (await job.read()).tests.filter(({ scope, outcome }) => scope === 'test' && outcome === 'failed');
  expect(failed).toMatchObject([{ timing: 'exact', start: at('33:05.978'), failedAt: at('33:06.280') }]);
});

test("chainsaw's output knows the finally that failed, and its report the folder", async () => {
  job.write('other/chainsaw-test.yaml', fixture('shop/test/chainsaw/quota/chainsaw-test.yaml'));
  job.report('chainsaw-test.xml');
  job.ran(outputOf('chainsaw'));
  const { tests } = await job.read();
  expect(outcomes(tests)).toEqual(['finally: failed', 'healthy: passed', 'widget-quota: failed']);
  expect(named(tests, 'finally')).toMatchObject({ message: 'exit status 3', line: 11 });
  expect(named(tests, 'widget-quota')).toMatchObject({
    message: 'exit status 1\nquota is exceeded',
    file: 'test/chainsaw/quota/chainsaw-test.yaml',
    line: 13,
    timing: 'exact',
    failedAt: at('42:52.923'),
  });
});
