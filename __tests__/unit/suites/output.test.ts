import { describe, expect, test } from '@jest/globals';
import { CredentialFilter } from '../../../src/credentials/filter.ts';
import { LastError } from '../../../src/suites/output/last-error.ts';
import { lineSplitter } from '../../../src/suites/output/lines.ts';
import { asMessage, longestLine, messageLimit } from '../../../src/suites/text.ts';
import { at, named, outcomes, outputOf, useJob, type TimedLine } from '../../support/suites.ts';

const job = useJob();

const goesAway = 'Widget when deleted goes away [smoke]';

const until = (lines: TimedLine[], text: string) =>
  lines.slice(0, lines.findIndex(([, line]) => line.includes(text)) + 1);

/** One line a second. */
const timed = (text: string): TimedLine[] => text.split('\n').map((line, index) => [at('33:00') + index * 1000, line]);

async function testsOf(lines: TimedLine[], outcome?: 'passed' | 'interrupted') {
  job.ran(lines, outcome);
  return (await job.read()).tests;
}

describe('Ginkgo', () => {
  test.each([
    ['ginkgo-plain', 3, '33:00.707'],
    ['ginkgo-v', 7, '33:00.707'],
    ['ginkgo-vv', 7, '33:00.712'],
    ['ginkgo-parallel', 8, '33:00.349'],
  ])('%s gives the failed specs', async (name, count, failedAt) => {
    const tests = await testsOf(outputOf(name));
    expect(outcomes(tests)).toHaveLength(count);
    expect(outcomes(tests).filter((each) => each.endsWith('failed'))).toEqual([
      'Widget panics [smoke]: failed',
      `${goesAway}: failed`,
    ]);
    const failed = named(tests, goesAway);
    expect(failed).toMatchObject({ file: 'test/e2e/e2e_test.go', line: 30, timing: 'exact', failedAt: at(failedAt) });
    expect(failed.message).toMatch(/^Timed out after .*\nshop\/widget\/a is still there\n[^]*<string>: Gone$/);
    expect(named(tests, 'Widget settles [smoke]')).toMatchObject({ outcome: 'passed', attempts: 2 });
  });

  test.each(['ginkgo-timeout', 'ginkgo-go-timeout'])('%s gives the suite that ran out of time', async (name) => {
    const tests = await testsOf(outputOf(name));
    const slow = 'Widget is slow [smoke, slow]';
    expect(outcomes(tests).filter((each) => !each.endsWith('passed'))).toHaveLength(2);
    expect(named(tests, slow).outcome).toBe('interrupted');
    const suite = tests.find(({ scope }) => scope === 'suite');
    expect([suite?.outcome, suite?.slowest?.[0]?.name]).toEqual(['timed-out', slow]);
  });

  test('a spec that is killed in its clean-up has failed', async () => {
    const tests = await testsOf(until(outputOf('ginkgo-v'), '[FAILED] in [It]'), 'interrupted');
    expect(named(tests, goesAway)).toMatchObject({ outcome: 'failed', line: 30, failedAt: at('33:00.707') });
    expect(outcomes(tests)).toHaveLength(3);
  });

  test('a spec whose BeforeEach fails keeps its name', async () => {
    const tests = await testsOf(
      timed(`[1] Shop Suite - 1/1 specs 
------------------------------
• [FAILED] [0.500 seconds]
Widget [BeforeEach] is created [smoke]
  [BeforeEach] /src/shop/test/e2e/e2e_test.go:19
  [It] /src/shop/test/e2e/e2e_test.go:21

  [FAILED] no namespace
  In [BeforeEach] at: /src/shop/test/e2e/e2e_test.go:20 @ 12/31/26 08:33:01.9
------------------------------`),
    );
    expect(named(tests, 'Widget is created [smoke]')).toMatchObject({ message: 'no namespace', line: 20 });
  });
});

describe('go test', () => {
  test('follows parallel subtests, whose results come late', async () => {
    const tests = await testsOf(outputOf('go-v'));
    expect(outcomes(tests)).not.toContain('TestScale: failed');
    expect(named(tests, 'TestScale/up')).toMatchObject({ start: at('33:05.978'), end: at('33:06.488') });
    expect(named(tests, 'TestScale/to_zero')).toMatchObject({
      suite: 'example.com/shop/test/plain',
      message: 'shop/deployment/web has 1 replica:\nwant 0',
      file: 'test/plain/plain_test.go',
      line: 26,
      failedAt: at('33:06.280'),
    });
  });

  test.each(['go-plain', 'go-buffered'])('%s, which is printed at the end, has inferred times', async (name) => {
    const failed = named(await testsOf(outputOf(name)), 'TestScale/to_zero');
    expect(failed).toMatchObject({ outcome: 'failed', line: 26, timing: 'inferred' });
    expect(failed.end - failed.start).toBeGreaterThan(2000);
    expect(failed).not.toHaveProperty('failedAt');
  });

  test("a panic is at the user's own frame", async () => {
    expect(named(await testsOf(outputOf('go-panic')), 'TestSlow')).toMatchObject({
      message: 'panic: assignment to entry in nil map',
      file: 'test/plain/plain_test.go',
      line: 44,
    });
  });

  test('a kill stops only the tests that were running', async () => {
    const tests = await testsOf(
      timed(`=== RUN   TestLater
=== PAUSE TestLater
=== RUN   TestScale
=== RUN   TestScale/over
=== RUN   TestScale/stuck
    plain_test.go:10: waiting`),
      'interrupted',
    );
    expect(outcomes(tests)).toEqual(['TestLater: skipped', 'TestScale/stuck: interrupted']);
    expect(tests[0]?.slowest).toEqual([{ name: 'TestScale/stuck', duration: 1000 }]);
  });

  test("a parent's own failure counts, and marks that a test quotes do not", async () => {
    const tests = await testsOf(
      timed(`=== RUN   TestScale
=== RUN   TestScale/up
    plain_test.go:18: the pod printed:
        === RUN   TestInPod
        --- FAIL: TestInPod (0.00s)
=== NAME  TestScale
    plain_test.go:27: 
        \tError Trace:\t/src/shop/test/plain/plain_test.go:26
        \tError:      \tNot equal: 
        \t            \texpected: 0
        \tTest:       \tTestScale
    plain_test.go:23: failed to clean up
--- FAIL: TestScale (12.00s)
    --- PASS: TestScale/up (3.00s)`),
    );
    expect(outcomes(tests)).toEqual(['TestScale/up: passed', 'TestScale: failed']);
    expect(named(tests, 'TestScale')).toMatchObject({ message: 'Not equal: \nexpected: 0', line: 26 });
  });

  test('a suite that is run again until it passes has passed', async () => {
    const round = (word: string) => `=== RUN   TestFlaky\n--- ${word}: TestFlaky (1.00s)\n${word}`;
    const tests = await testsOf(timed(['FAIL', 'FAIL', 'PASS'].map(round).join('\n')), 'passed');
    expect(tests.slice(1)).toMatchObject([{ outcome: 'passed', attempts: 3, start: at('33:00') }]);
  });
});

test("kuttl's failure is its step and its last error, and not the diff or the events", async () => {
  job.write('e2e/scale/01-assert.yaml', 'kind: Deployment');
  const tests = await testsOf(
    timed(`=== RUN   kuttl
=== RUN   kuttl/harness
=== RUN   kuttl/harness/scale
=== PAUSE kuttl/harness/scale
=== CONT  kuttl/harness/scale
    logger.go:42: 08:33:05 | scale | Creating namespace "kuttl-test-calm-cat"
    case.go:333: failed in step 1-up
    case.go:335: --- Deployment:kuttl-test-calm-cat/web
        +++ Deployment:kuttl-test-calm-cat/web
    case.go:335: resource Deployment:kuttl-test-calm-cat/web: .status.readyReplicas: value mismatch
    logger.go:42: 08:33:10 | scale | Warning Pod web Failed to pull image
--- FAIL: kuttl (11.00s)
    --- FAIL: kuttl/harness (0.00s)
        --- FAIL: kuttl/harness/scale (7.00s)`),
  );
  expect(tests.slice(1)).toMatchObject([
    {
      name: 'scale',
      message:
        'failed in step 1-up\nresource Deployment:kuttl-test-calm-cat/web: .status.readyReplicas: value mismatch',
      file: 'e2e/scale/01-assert.yaml',
      namespace: 'kuttl-test-calm-cat',
      failedAt: at('33:06'),
    },
  ]);
});

test.each([
  [
    [
      'Error: INSTALLATION FAILED: no matches for kind "ServiceMonitor"',
      'ensure CRDs are installed first',
      'make: *** [e2e] Error 1',
    ],
    'Error: INSTALLATION FAILED: no matches for kind "ServiceMonitor"',
  ],
  [
    ['Error: 1 error occurred:', '\t* Service "a" is wrong', '', 'bye'],
    'Error: 1 error occurred:\n\t* Service "a" is wrong',
  ],
  [['error: timed out', '+ echo failed', 'Warning: cannot be both', 'exit status 1'], 'error: timed out'],
  [['panic: no', 'panic({0x55b800?, 0x6ccc80?})', '\t/go/src/runtime/panic.go:860 +0x13a'], 'panic: no'],
  [['all is well'], undefined],
])('the last error of %j', (lines, expected) => {
  const lastError = new LastError();
  for (const line of lines) lastError.add(line);
  expect(lastError.text).toBe(expected);
});

describe('a bound on length leaves nothing that the filter would miss', () => {
  const values = ['s3cr3t-Value-0f-the-job', 'Correct9 horse7 battery5 staple3'];
  const filter = new CredentialFilter().hideAll(values);

  test.each([...values, `ghp_${'s3cr3t'.repeat(6)}`, 'password: s3cr3t-Value'])('%s', (value) => {
    for (let room = 0; room <= value.length + 1; room++) {
      const padded = (limit: number) => `${'x'.repeat(limit - room - 1)} ${value} and more`;
      let line = '';
      const lines = lineSplitter((text) => (line = text));
      for (const part of padded(longestLine).match(/.{1,7}/g)!) lines.add(Buffer.from(part));
      lines.end();
      for (const text of [asMessage(padded(messageLimit))!, line])
        expect(filter.apply(text).replace(/^x+/, '')).not.toMatch(/s3c|ghp|Cor|horse/);
    }
  });

  test('nor does the end of a report', async () => {
    job.write('a.xml', '<testsuite><testcase name="a"><failure>refused s3cr');
    expect((await job.read()).tests).toMatchObject([{ outcome: 'failed', message: 'refused…' }]);
  });
});
