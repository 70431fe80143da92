import { failureEnd, outcomeOfSpec, outcomeOfSuite, stamp, wasCalledOff } from '../ginkgo.ts';
import { OutputReader, packageResult } from '../output/output-reader.ts';
import { beginning, sourceAt, type Sighting } from '../sighting.ts';
import { hasFailed } from '../test.ts';
import { asMessage } from '../text.ts';
import { layOut, millisecondsOf, wallClock } from '../times.ts';
import { caseOf, failureOf, propertyOf, type Suite } from './junit-case.ts';
import { childrenOf, textOf, type Element } from './xml.ts';

export interface Dialect {
  fits(suite: Element, cases: Element[]): boolean;
  /** What a suite's `timestamp` is the time of, where it is not that suite's start. */
  stamps?(suite: Element): 'end' | 'start of all' | undefined;
  read(suite: Suite): Sighting[];
}

// https://github.com/onsi/ginkgo/blob/master/reporters/junit_report.go
const ginkgo: Dialect = {
  fits: (suite) => propertyOf(suite, 'SuiteSucceeded') !== undefined,
  read({ element, cases, ranIn, zone }) {
    const entered = new RegExp(String.raw`^> Enter \[([\w ()]+)\] .* - (.+):(\d+) @ ${stamp}$`, 'gm');
    const timed = new Map<Sighting, number>();
    const specs = cases.map((testcase) => {
      const spec = caseOf(testcase);
      const { status = '' } = testcase.attributes;
      const detail = textOf(failureOf(testcase));
      const timeline = textOf(childrenOf(testcase, 'system-err')[0]);
      const nodes = [...timeline.matchAll(entered)];
      const [, , file, line] = nodes.find(([, type]) => type === 'It') ?? nodes[0] ?? [];
      const end = detail.split('\n').values().map(failureEnd).find(Boolean);
      const outcome = wasCalledOff(spec.message) ? 'skipped' : outcomeOfSpec(status, spec.message);
      const retries = timeline.match(/^Attempt #\d+ Failed/gm)?.length;
      const told = hasFailed({ outcome }) && {
        message: status === 'panicked' ? asMessage(`Test Panicked: ${spec.message ?? ''}`) : spec.message,
        failedAt: end?.wall && end.wall - zone,
      };
      Object.assign(spec, told || { message: undefined }, {
        name: spec.name.replace(/^\[It\] /, ''),
        outcome,
        attempts: outcome === 'passed' && retries ? retries + 1 : undefined,
        places: [...(end?.places ?? []), ...sourceAt(file, line)],
      });
      if (nodes[0]?.[4]) timed.set(spec, wallClock(nodes[0][4]) - zone);
      return spec;
    });
    layOut(specs, ranIn, propertyOf(element, 'ParallelTotal') === '1');
    for (const [spec, start] of timed) Object.assign(spec, { start, end: start + spec.duration, timing: 'exact' });

    const reasons = propertyOf(element, 'SpecialSuiteFailureReason') ?? '';
    const outcome = outcomeOfSuite(reasons);
    if (!outcome) return specs;
    const { name, package: path = '', time } = element.attributes;
    const whole = { ...beginning(name || path, 0, 'suite'), outcome, duration: millisecondsOf(time) };
    return [...specs, { ...whole, ...ranIn, timing: 'inferred', message: asMessage(reasons) }];
  },
};

/** Each holds what `go test -v` printed, so that is put together again and read as output. */
const goTest: Dialect = {
  fits: (suite, cases) =>
    propertyOf(suite, 'go.version') !== undefined ||
    (suite.attributes.id !== undefined && cases.some(({ attributes }) => /^Test[A-Z_]/.test(attributes.name ?? ''))),
  // go-junit-report notes the time at which it converts; gotestsum names no host.
  stamps: ({ attributes }) => (attributes.hostname === undefined ? undefined : 'end'),
  read({ element, cases, ranIn }) {
    const byName = Map.groupBy(cases, ({ attributes }) => attributes.name ?? '');
    // With -count every test is there as often. gotestsum's --rerun-fails repeats only those that failed.
    const isRepeated = byName.size > 1 && new Set(byName.values().map(({ length }) => length)).size === 1;
    const attempts = new Map<string, number>();
    const kept = [...byName].flatMap(([name, namesakes]) => {
      const passed = namesakes.find((testcase) => caseOf(testcase).outcome === 'passed');
      if (isRepeated || !passed || !namesakes.some(failureOf)) return namesakes;
      attempts.set(name, namesakes.length);
      return [passed];
    });

    const reader = new OutputReader(ranIn.start);
    const isOfPackage = ({ attributes }: Element) => /^(?:TestMain|Failure|\[.*\])$/.test(attributes.name ?? '');
    const output = [
      ...kept.filter((testcase) => !isOfPackage(testcase)).map(outputOf),
      ...kept.filter(isOfPackage).map((testcase) => textOf(failureOf(testcase))),
      textOf(childrenOf(element, 'system-out')[0]),
    ];
    for (const line of output.join('\n').split('\n')) if (!packageResult.test(line)) reader.line(line, ranIn.end);
    const { name = '', time, hostname } = element.attributes;
    // gotestsum lists the failed tests first.
    const stretch = { ...ranIn, isInOrder: hostname !== undefined };
    reader.endPackage(
      { name, hasFailed: kept.some(failureOf), elapsed: millisecondsOf(time), ranIn: stretch },
      ranIn.end,
    );
    return reader.tests.map((test) => ({ ...test, attempts: test.attempts ?? attempts.get(test.name) }));
  },
};

function outputOf(testcase: Element): string {
  const { name, outcome, duration } = caseOf(testcase);
  const failure = failureOf(testcase);
  const log = textOf(failure ?? childrenOf(testcase, 'system-out')[0]);
  if (log.startsWith('=== RUN') && !failure?.isCutShort) return log;
  const word = { passed: 'PASS', skipped: 'SKIP' }[outcome as string] ?? 'FAIL';
  const hasResult = outcome !== 'unfinished' && failure?.attributes.message !== 'No test result found';
  return `=== RUN ${name}\n${log.replace(/^=== RUN.*/, '')}\n${hasResult ? `--- ${word}: ${name} (${(duration / 1000).toFixed(3)}s)` : ''}`;
}

// https://github.com/kyverno/chainsaw/blob/main/pkg/report/junit.go: a suite for each folder, and a case for each test.
const chainsawTests: Dialect = {
  fits: ({ attributes }, cases) =>
    attributes.id !== undefined && !attributes.time && cases.every((each) => !each.attributes.classname),
  read({ element, cases, ranIn }) {
    const tests = cases.map(caseOf).map((test): Sighting => {
      const place = { kind: 'chainsaw', name: test.name, folder: element.attributes.name } as const;
      return { ...test, suite: 'chainsaw', isUnsure: true, places: [place] };
    });
    layOut(tests, ranIn, false);
    return tests;
  },
};

/** JUNIT-STEP and JUNIT-OPERATION: a suite for each test. */
const chainsawSteps: Dialect = {
  fits: (suite) => suite.attributes.package !== undefined && propertyOf(suite, 'namespace') !== undefined,
  stamps: () => 'start of all',
  read({ element, cases, ranIn }) {
    const { name = '', package: folder, time } = element.attributes;
    const steps = cases.map(caseOf);
    const failed = steps.find(hasFailed);
    const step = failed?.name.replace(/ \/ operation \d+$/, '');
    const test: Sighting = {
      ...beginning(name, 0),
      suite: 'chainsaw',
      outcome: (failed ?? steps[0])?.outcome ?? 'passed',
      duration: millisecondsOf(time),
      message: failed?.message,
      namespace: propertyOf(element, 'namespace') || undefined,
      isUnsure: true,
      places: [{ kind: 'chainsaw', name, folder, step, operation: failed?.suite }],
    };
    layOut([test], ranIn, false);
    return [test];
  },
};

// https://github.com/kudobuilder/kuttl/blob/main/internal/report/report.go
const kuttl: Dialect = {
  fits: (_, cases) =>
    cases.length > 0 && cases.every(({ attributes }) => attributes.assertions !== undefined && attributes.timestamp),
  read({ element, parent, cases, ranIn }) {
    function testOf({ attributes }: Element, folder: string | undefined, steps: Element[]): Sighting {
      const { name = '', timestamp = '', time } = attributes;
      const failure = steps.map(failureOf).find(Boolean);
      const summary = failure?.attributes.message ?? '';
      const [start, duration] = [Date.parse(timestamp) || ranIn.start, millisecondsOf(time)];
      const [, step] = /^failed in step (\d+)/.exec(summary) ?? [];
      return {
        ...beginning(name, start),
        suite: 'kuttl',
        outcome: failure ? 'failed' : 'passed',
        end: start + duration,
        duration,
        message: asMessage(`${summary}\n${textOf(failure)}`),
        places: [{ kind: 'kuttl', name, folder, step: step === undefined ? undefined : Number(step) }],
      };
    }
    // By default each test is a suite within its folder's, and its steps are cases whose times mean nothing.
    return parent.name === 'testsuite'
      ? [testOf(element, parent.attributes.name, cases)]
      : cases.map((testcase) => testOf(testcase, element.attributes.name, [testcase]));
  },
};

/** pytest, bats, and any other. */
const plain: Dialect = {
  fits: () => true,
  stamps: ({ attributes }) => (attributes.name?.endsWith('.bats') ? 'end' : undefined),
  read({ element, cases, ranIn }) {
    const all = cases.map(caseOf);
    const namesakes = Map.groupBy(all, ({ suite, name }) => JSON.stringify([suite, name]));
    // pytest lists each attempt, and only the last has the outcome.
    const isPytest = element.attributes.name === 'pytest';
    const tests = !isPytest
      ? all
      : [...namesakes.values()].flatMap((attempts) => {
          const last = attempts.find(hasFailed) ?? attempts.at(-1);
          const isRetried = last?.outcome === 'passed' && attempts.length > 1;
          return last ? { ...last, attempts: isRetried ? attempts.length : undefined } : [];
        });
    layOut(tests, ranIn, true, millisecondsOf(element.attributes.time) || undefined);
    return tests;
  },
};

export const dialectOf = (suite: Element, cases: Element[]): Dialect =>
  [ginkgo, kuttl, chainsawSteps, chainsawTests, goTest].find((dialect) => dialect.fits(suite, cases)) ?? plain;
