import { describe, expect, test } from '@jest/globals';
import { at, fixture, named, outcomes, useJob, writtenAt } from '../../support/suites.ts';

const job = useJob();

const goesAway = 'Widget when deleted goes away [smoke]';

describe.each(['ginkgo.json', 'ginkgo.xml'])('%s', (report) => {
  test('gives each spec, and the line and the moment of a failure', async () => {
    job.report(report);
    const { tests, unread } = await job.read();
    expect(unread).toEqual([]);
    expect(outcomes(tests)).toEqual([
      'Widget is created [smoke]: passed',
      'Widget is pending [smoke]: skipped',
      'Widget is skipped [smoke]: skipped',
      'Widget is slow [smoke, slow]: passed',
      'Widget panics [smoke]: failed',
      'Widget settles [smoke]: passed',
      `${goesAway}: failed`,
      '[BeforeSuite]: passed',
    ]);
    expect(named(tests, goesAway)).toStrictEqual({
      name: goesAway,
      suite: 'Shop Suite',
      scope: 'test',
      outcome: 'failed',
      message:
        'Timed out after 0.500s.\nshop/widget/a is still there\nExpected\n    <string>: Terminating\nto equal\n    <string>: Gone',
      file: 'test/e2e/e2e_test.go',
      line: 30,
      timing: 'exact',
      start: at('33:00.206'),
      failedAt: at('33:00.707'),
      end: at('33:01.011'),
      duration: 805,
    });
    expect(named(tests, 'Widget panics [smoke]')).toMatchObject({ message: 'Test Panicked: no café', line: 40 });
    expect(named(tests, 'Widget settles [smoke]')).toMatchObject({ attempts: 2, line: 35 });
    expect(named(tests, 'Widget settles [smoke]')).not.toHaveProperty('message');
  });

  test('keeps the specs before a cut', async () => {
    const text = fixture(`reports/${report}`);
    job.write(report, text.slice(0, text.indexOf('settles') + 5), writtenAt(report));
    const { tests, unread } = await job.read();
    expect(tests.map(({ name }) => name)).toEqual(['[BeforeSuite]', 'Widget is created [smoke]', goesAway]);
    expect(unread).toEqual([`the test report ${report}: it is cut short, so tests may be missing`]);
  });
});

test.each([
  ['ginkgo-timeout.json', 'Shop Suite', 'Widget is slow [smoke, slow]', 'Widget is slow [smoke, slow]'],
  ['ginkgo-timeout.xml', 'Shop Suite', 'Widget is slow [smoke, slow]', 'Widget is slow [smoke, slow]'],
  ['go-timeout.jsonl', 'example.com/shop/test/plain', 'TestSlow', 'TestScale/to_zero'],
  ['gotestsum-timeout.xml', 'example.com/shop/test/plain', 'TestSlow', 'TestSlow'],
])('%s names the suite that ran out of time, and what took it', async (report, suite, stopped, slowest) => {
  job.report(report);
  const { tests } = await job.read();
  expect(tests.filter(({ scope }) => scope === 'suite')).toMatchObject([{ name: suite, outcome: 'timed-out' }]);
  expect(named(tests, suite).slowest?.[0]?.name).toBe(slowest);
  expect(named(tests, stopped)).toMatchObject({ outcome: 'interrupted', file: expect.stringMatching(/_test\.go$/) });
});

test.each(['go.jsonl', 'gotestsum.xml', 'go-junit-report.xml'])(
  '%s gives the subtest that failed, and not its parent or its clean-up',
  async (report) => {
    job.report(report);
    const { tests } = await job.read();
    expect(outcomes(tests)).toEqual([
      'TestCreate: passed',
      'TestFlaky: passed',
      'TestScale/to_zero: failed',
      'TestScale/up: passed',
      'TestSkipped: skipped',
      'TestSlow: passed',
    ]);
    const failed = named(tests, 'TestScale/to_zero');
    expect(failed).toMatchObject({
      suite: 'example.com/shop/test/plain',
      message: 'shop/deployment/web has 1 replica:\nwant 0',
      file: 'test/plain/plain_test.go',
      line: 26,
      duration: 700,
      timing: report.endsWith('.xml') ? 'inferred' : 'exact',
    });
    // When it really ran, by the events.
    expect(failed.start).toBeLessThan(at('33:05.98'));
    expect(failed.end).toBeGreaterThan(at('33:06.65'));
  },
);

test.each(['go-rerun.jsonl', 'gotestsum-rerun.xml'])('in %s a test that passed again has passed', async (report) => {
  job.report(report);
  const { tests } = await job.read();
  expect(outcomes(tests)).toEqual(['TestCreate: passed', 'TestFlaky: passed']);
  expect(named(tests, 'TestFlaky').attempts).toBe(2);
});

test('a pass under -count does not make up for a failure', async () => {
  const lines = ['FAIL', 'PASS'].flatMap((word) => ['=== RUN   TestFlaky', `--- ${word}: TestFlaky (1.00s)`]);
  const events = [
    ...lines.map((line) => ({ Action: 'output', Test: 'TestFlaky', Output: `${line}\n` })),
    { Action: 'fail' },
  ];
  const stamped = events.map((event, index) =>
    JSON.stringify({ Time: new Date(at('33:00') + index * 1000), ...event }),
  );
  job.write('out', stamped.join('\n'));
  expect(outcomes((await job.read()).tests)).toEqual(['TestFlaky: failed', 'TestFlaky: passed']);
});

test.each(['go-ginkgo.jsonl', 'gotestsum-ginkgo.xml'])(
  '%s gives the specs, not the Go test that runs them',
  async (report) => {
    job.report(report);
    const { tests } = await job.read();
    expect(outcomes(tests)).toEqual([
      'Widget panics [smoke]: failed',
      'Widget settles [smoke]: passed',
      `${goesAway}: failed`,
    ]);
    expect(named(tests, goesAway)).toMatchObject({ line: 30, failedAt: at('33:00.779') });
  },
);

test('events that end early leave their test unfinished', async () => {
  const text = fixture('reports/go.jsonl');
  job.write('go.log', `go: downloading example.com/x v1.0.0\n${text.slice(0, text.indexOf('--- PASS: TestSlow'))}`);
  const { tests, unread } = await job.read();
  expect(named(tests, 'TestSlow')).toMatchObject({ outcome: 'unfinished', line: 41 });
  expect(named(tests, 'TestScale/to_zero').outcome).toBe('failed');
  expect(unread).toEqual([expect.stringContaining('cut short')]);
});

test('a package that does not compile is a failed suite', async () => {
  const [name, Time] = ['example.com/shop/test/plain', new Date(at('33:00'))];
  const events = [
    {
      ImportPath: `${name} [${name}.test]`,
      Action: 'build-output',
      Output: 'test/plain/plain_test.go:11:2: undefined: sleep\n',
    },
    { Time, Action: 'start', Package: name },
    { Time, Action: 'output', Package: name, Output: `FAIL\t${name} [build failed]\n` },
    { Time, Action: 'fail', Package: name, Elapsed: 0, FailedBuild: `${name} [${name}.test]` },
  ];
  job.write('go.json', events.map((event) => JSON.stringify(event)).join('\n'));
  expect((await job.read()).tests).toMatchObject([
    { name, scope: 'suite', outcome: 'failed', message: expect.stringContaining('undefined: sleep'), line: 11 },
  ]);
});

test.each([
  ['pytest.xml', 'test_replicas', 'test/py/test_shop.py', 13, 'shop/deployment/web is short'],
  ['bats.xml', 'deletes a widget', 'test/bats/shop.bats', 8, 'widget "a" is still there'],
])('%s gives the failed line, and times that are inferred', async (report, name, file, line, message) => {
  job.report(report);
  const { tests } = await job.read();
  expect(tests.map(({ outcome }) => outcome).sort()).toEqual(['failed', 'passed', 'skipped']);
  expect(named(tests, name)).toMatchObject({
    file,
    line,
    timing: 'inferred',
    message: expect.stringContaining(message),
  });
});

describe('the times of JUnit', () => {
  const junit = (attributes: string) =>
    `<testsuite ${attributes}><testcase name="a" time="10"/><testcase name="b" time="20"><failure/></testcase></testsuite>`;
  const stretchOfB = async (more?: object) => {
    const { start, end, timing } = named((await job.read(more)).tests, 'b');
    return [Math.round((start - at('33:00')) / 1000), Math.round((end - at('33:00')) / 1000), timing];
  };

  test.each([
    ['a zone', 'time="30" timestamp="2026-12-31T09:33:00+01:00"'],
    ['no zone, in UTC', 'time="30" timestamp="2026-12-31T08:33:00"'],
    ['no zone, elsewhere', 'time="30" timestamp="2026-12-31T00:33:00"'],
    ['no timestamp', 'time="30"'],
    ['a timestamp of the end', 'time="30" timestamp="2026-12-31T08:33:30.0Z"'],
    ['only durations', ''],
  ])('follow one another, with %s', async (_, attributes) => {
    job.write('junit.xml', junit(attributes));
    expect(await stretchOfB()).toEqual([10, 30, 'inferred']);
  });

  test('are found in another zone though the file was written a little later', async () => {
    job.write('junit.xml', junit('time="30" timestamp="2026-12-31T14:03:00.0"'), at('33:50'));
    expect(await stretchOfB()).toEqual([10, 30, 'inferred']);
  });

  test('span the suite where the tests ran in parallel', async () => {
    job.write('junit.xml', junit('time="25" timestamp="2026-12-31T08:33:05Z"'));
    expect(await stretchOfB()).toEqual([5, 30, 'inferred']);
  });

  test('span the recording where there is only the time of a later copy', async () => {
    job.write('junit.xml', junit('time="30"'), at('50:00'));
    const recorded = { since: at('32:00'), until: at('34:00') };
    expect(await stretchOfB({ ...recorded, globs: ['junit.xml'] })).toEqual([-50, 60, 'inferred']);
    // Unless it is named, it is taken for a later run's.
    expect((await job.read(recorded)).tests).toEqual([]);
  });
});

test.each([
  ['chainsaw-test.xml', 4],
  ['chainsaw-step.xml', 11],
  ['chainsaw-operation.xml', 13],
])('%s gives whole tests at their own files, and doubts a pass that has a finally', async (report, line) => {
  job.report(report);
  const { tests } = await job.read();
  expect(outcomes(tests)).toEqual(['finally: passed', 'healthy: passed', 'widget-quota: failed']);
  expect(named(tests, 'widget-quota')).toMatchObject({
    file: 'test/chainsaw/quota/chainsaw-test.yaml',
    line,
    message: 'exit status 1',
    timing: 'inferred',
  });
  expect(tests.filter(({ mayHaveFailed }) => mayHaveFailed)).toMatchObject([{ name: 'finally' }]);
});

test("kuttl's steps are one test, at the file of the step that failed", async () => {
  const step = (name: string, failure = '') =>
    `<testcase classname="scale" name="${name}" timestamp="2026-12-31T08:33:20.5Z" time="0.000" assertions="1">${failure}</testcase>`;
  const failure = '<failure message="failed in step 1-up" type="">resource Deployment:x/web: value mismatch</failure>';
  job.write(
    'kuttl-report.xml',
    ` <testsuites name="" time="21.0"><testsuite timestamp="2026-12-31T08:33:00Z" time="20.5" name="./e2e">
      <testsuite timestamp="2026-12-31T08:33:00.5Z" time="20.000" name="scale">${step('setup')}${step('step 1-up', failure)}</testsuite>
    </testsuite></testsuites>`,
  );
  for (const file of ['e2e/scale/00-assert', 'e2e/scale/01-up', 'e2e/scale/01-assert', 'upgrade/scale/01-assert'])
    job.write(`kuttl/${file}.yaml`, 'kind: Deployment');
  expect((await job.read()).tests).toStrictEqual([
    {
      name: 'scale',
      suite: 'kuttl',
      scope: 'test',
      outcome: 'failed',
      message: 'failed in step 1-up\nresource Deployment:x/web: value mismatch',
      file: 'kuttl/e2e/scale/01-assert.yaml',
      timing: 'exact',
      start: at('33:00.5'),
      end: at('33:20.5'),
      duration: 20_000,
    },
  ]);
});

test("a failure in Node's test runner is at its assertion", async () => {
  const at = (line: number) => `at file:///src/shop/test/e2e/e2e_test.go:${line}:3`;
  const failure = `<failure message="no">Error: no\n    ${at(11)} {\n  cause: AssertionError\n    ${at(17)}\n}</failure>`;
  job.write(
    'node.xml',
    `<testsuites><testcase name="starts" time="1">${failure}</testcase></testsuites>`,
    writtenAt('ginkgo.xml'),
  );
  expect(named((await job.read()).tests, 'starts')).toMatchObject({ file: 'test/e2e/e2e_test.go', line: 17 });
});

test("a library's line is not taken for its namesake in the workspace", async () => {
  const text = fixture('reports/ginkgo.xml').replaceAll(
    'at: /src/shop/test/e2e/e2e_test.go:30',
    'at: /go/pkg/mod/example.com/lib@v1.0.0/test/e2e/e2e_test.go:30',
  );
  job.write('ginkgo.xml', text, writtenAt('ginkgo.xml'));
  expect(named((await job.read()).tests, goesAway)).toMatchObject({ file: 'test/e2e/e2e_test.go', line: 27 });
});

test.each(['ginkgo.xml', 'ginkgo.json', 'go.jsonl', 'gotestsum.xml'])(
  '%s reads the same with a BOM and CRLF',
  async (report) => {
    job.report(report);
    const clean = await job.read();
    job.write(report, `\uFEFF${fixture(`reports/${report}`).replaceAll('\n', '\r\n')}`, writtenAt(report));
    expect(await job.read()).toEqual(clean);
  },
);

test.each(['ginkgo.xml', 'ginkgo.json', 'go.jsonl', 'gotestsum.xml'])(
  'no cut of %s makes a passed test fail, or a failed one pass',
  async (report) => {
    job.report(report);
    const whole = outcomes((await job.read()).tests);
    const text = fixture(`reports/${report}`);
    for (let length = 400; length < text.length; length += Math.ceil(text.length / 60)) {
      job.write(report, text.slice(0, length), writtenAt(report));
      const { tests, unread } = await job.read();
      expect(whole).toEqual(
        expect.arrayContaining(outcomes(tests.filter(({ outcome }) => outcome === 'passed' || outcome === 'failed'))),
      );
      expect(unread).toEqual([expect.stringContaining('cut short')]);
    }
  },
);
