// https://pkg.go.dev/cmd/test2json
import * as z from 'zod';
import { OutputReader, packageResult } from '../output/output-reader.ts';
import { millisecondsOf } from '../times.ts';
import type { ReportReader } from './report.ts';

const eventSchema = z.object({
  Action: z.string(),
  Time: z.string().optional(),
  Package: z.string().default(''),
  Test: z.string().optional(),
  Output: z.string().default(''),
  Elapsed: z.number().optional(),
  ImportPath: z.string().default(''),
  FailedBuild: z.string().optional(),
});

/** The events hold all that `go test -v` prints, with its times, and so the specs of a Ginkgo suite too. */
export const readGoJson: ReportReader = (text, { possible }) => {
  const packages = new Map<string, { reader: OutputReader; open: string; isRunning: boolean }>();
  const buildErrors = new Map<string, string>();
  let at = possible.end;
  for (const line of text.split('\n')) {
    const event = parsed(line);
    if (!event) continue;
    const { Action: action, Package: name, Test: test, Output: output } = event;
    if (action === 'build-output')
      buildErrors.set(event.ImportPath, (buildErrors.get(event.ImportPath) ?? '') + output);
    if (action.startsWith('build-')) continue;
    at = Date.parse(event.Time ?? '') || at;
    const current = packages.get(name) ?? { reader: new OutputReader(at), open: '', isRunning: true };
    packages.set(name, Object.assign(current, { isRunning: true }));
    if (action === 'output') {
      // A long line comes in parts.
      const [whole = '', rest = ''] = (current.open + output).split('\n');
      const isWhole = output.includes('\n');
      current.open = isWhole ? rest : whole;
      if (isWhole && !packageResult.test(whole)) current.reader.line(whole, at, test);
    } else if (test === undefined && ['pass', 'fail', 'skip'].includes(action)) {
      for (const error of buildErrors.get(event.FailedBuild ?? '')?.split('\n') ?? []) current.reader.line(error, at);
      current.reader.endPackage({ name, hasFailed: action === 'fail', elapsed: millisecondsOf(event.Elapsed) }, at);
      current.isRunning = false;
    }
  }
  const unended = [...packages].filter(([, { isRunning }]) => isRunning);
  // Nothing says how long after its last line a test was killed.
  for (const [name, { reader }] of unended) {
    reader.endPackage({ name, hasFailed: false, elapsed: 0 }, at);
    for (const test of reader.tests) if (test.outcome === 'unfinished') test.timing = 'inferred';
  }
  return { tests: [...packages.values()].flatMap(({ reader }) => reader.tests), isCutShort: unended.length > 0 };
};

/** Other lines are what the same command printed on stderr, or the last one of a file that was cut. */
function parsed(line: string): z.output<typeof eventSchema> | undefined {
  try {
    return line.includes('"Action"') ? eventSchema.parse(JSON.parse(line)) : undefined;
  } catch {
    return undefined;
  }
}
