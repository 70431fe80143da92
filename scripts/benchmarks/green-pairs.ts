// Whether green runs of one suite differ in anything that would be shown: node scripts/benchmarks/green-pairs.ts FOLDER...
// Each folder has the diagnostics of one. In each ordered pair, the job is taken to have failed after its suite, and
// then each test at its last read before its clean-up.
import { explain } from '../../src/causes/explain.ts';
import { greenBaseline, readDiagnostics } from '../../src/diagnostics/find-causes.ts';
import { storedTests } from '../../src/diagnostics/stored-tests.ts';
import { isDeletion, jobRequestsIn } from '../../src/failures/job-requests.ts';
import type { Recording } from '../../src/recording/recording.ts';
import { isWrite } from '../../src/recording/sources/audit-event.ts';
import type { Test } from '../../src/suites/test.ts';

const runs = await Promise.all(
  process.argv.slice(2).map(async (folder) => {
    const [recording, { tests }] = [await readDiagnostics('FOLDER', folder), storedTests(folder)];
    return { folder, recording, tests, baseline: greenBaseline(recording, tests) };
  }),
);

function asFailed(recording: Recording, test: Test): Test | [] {
  const own = jobRequestsIn(recording, { since: test.start, until: test.end }).filter(
    ({ namespace }) => !test.namespace || namespace === test.namespace,
  );
  const lastWrite = own.findLast((each) => isWrite(each) && !isDeletion(each));
  const cleanUp = own.find((each) => isDeletion(each) && each.at > (lastWrite?.at ?? 0))?.at ?? test.end;
  const last = own.filter(({ at }) => at < cleanUp).map(({ at, lastAt = at }) => Math.min(lastAt, cleanUp - 1));
  return last.length > 0 ? { ...test, outcome: 'failed', failedAt: Math.max(...last) } : [];
}

for (const { folder, recording, tests } of runs)
  for (const { folder: other, baseline } of runs.filter((each) => each.folder !== folder)) {
    const blamedWith = (tests: Test[]) =>
      explain(recording, { tests, baseline }).explanation.causes.filter(({ isBlamed }) => isBlamed);
    const failed = tests.filter(({ scope }) => scope === 'test').flatMap((test) => asFailed(recording, test));
    const differing = failed.flatMap((test) =>
      blamedWith(tests.map((each) => (each.name === test.name ? test : each))).filter(({ message }) =>
        /last green run (?!had that too)/.test(message),
      ),
    );
    const shown = [...blamedWith(tests), ...blamedWith([]), ...differing];
    console.log(`${folder} against ${other}: ${failed.length} tests, ${shown.length} shown`);
    for (const { subject, message } of shown) console.log(`  ${subject}: ${message}`);
    if (shown.length > 0) process.exitCode = 1;
  }
