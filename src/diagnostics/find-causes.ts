import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../base/errors.ts';
import { standingFailures } from '../base/finding.ts';
import type { World } from '../base/world.ts';
import type { Baseline } from '../baseline/baseline.ts';
import { baselineOf } from '../baseline/reduce.ts';
import { explain, type Answer, type Question } from '../causes/explain.ts';
import type { Target } from '../kube/target.ts';
import { locateCauses } from '../places/locate-causes.ts';
import { journalPath, readJournal } from '../recording/journal.ts';
import { recordingReader } from '../recording/read-recording.ts';
import type { Recording } from '../recording/recording.ts';
import { storedFindings, withAnnotatedMarked } from '../report/results.ts';
import { readApplied, type Applied } from '../session/applied.ts';
import type { KnownTests } from '../suites/read-tests.ts';
import { hasFailed, type Test } from '../suites/test.ts';
import { compared, lastGreenRun } from './compare.ts';
import { storedTests, testsOfReports, testsOfSession } from './stored-tests.ts';

export interface Asking extends Omit<Question, 'since' | 'tests' | 'baseline'> {
  /** Runs beside the reading. It rejects with the reason why there is none. */
  loadBaseline?: (world: World) => Promise<Baseline>;
  /** In milliseconds, from the end of the recording. */
  lookBack?: number;
  /** Test reports to read besides those that are found. */
  reports?: string[];
  /** The job is over, so a few more seconds of recording hold up no test. */
  isFinal?: boolean;
}

export interface Found extends Answer {
  recording: Recording;
  tests: Test[];
}

const noTests: KnownTests = { tests: [], unread: [] };

/** The causes so far. With `findings`, they are for those, and not for earlier failures of the job. */
export async function findCauses(world: World, target: Target, asking: Asking = {}): Promise<Found> {
  const { session } = target;
  const read = recordingReader(target, 'causes');
  const green = lastGreenRun(world, asking.loadBaseline);
  if (!session) {
    const recording = await read(world);
    const tests = asking.reports ? await testsOfReports(world, recording, asking.reports) : noTests;
    return located(world, await compared(green, (baseline) => answer(recording, asking, tests, baseline)), []);
  }
  const [recording, tests] = await Promise.all([
    read(world),
    asking.findings ? noTests : testsOfSession(world, session, asking.reports),
  ]);
  const question = { ...asking, findings: asking.findings ?? storedFindings(session.folder) };
  const answerFrom = (recording: Recording) =>
    compared(green, (baseline) => answer(recording, question, tests, baseline));
  let found = await answerFrom(recording);
  // With fail-fast the job ends seconds after the failure, when what is stuck and what is slow still look alike.
  if (asking.isFinal && found.undecidedUntil > recording.endedAt && !recording.flaw && !recording.clusterDeleted) {
    await sleep(Math.max(0, found.undecidedUntil - Date.now()), undefined, { signal: world.signal });
    found = await answerFrom(await read(world));
  }
  found = await located(world, found, readApplied(session));
  found.explanation.causes = withAnnotatedMarked(session, found.explanation.causes);
  return found;
}

/** From a folder of diagnostics, which needs no cluster. */
export async function findCausesIn(world: World, folder: string, asking: Asking = {}): Promise<Found> {
  const recording = await readDiagnostics('--from', folder);
  const tests = asking.reports ? await testsOfReports(world, recording, asking.reports) : storedTests(folder);
  const question = { ...asking, findings: storedFindings(folder) };
  const green = lastGreenRun(world, asking.loadBaseline);
  return located(world, await compared(green, (baseline) => answer(recording, question, tests, baseline)), []);
}

/** From the diagnostics of a green run. */
export async function baselineIn(folder: string): Promise<Baseline> {
  const recording = await readDiagnostics('--baseline', folder);
  const { tests } = storedTests(folder);
  const failure = whatFailed(folder, tests);
  if (failure) {
    const message = `${folder} is not of a green run: ${failure}. Name the diagnostics of a job that passed.`;
    throw new InputError({ subject: '--baseline', message });
  }
  return greenBaseline(recording, tests);
}

/** A step may fail and be allowed to, so a job's status does not say this. `folder` is a session's, or of diagnostics. */
export function whatFailed(folder: string, tests: Test[]): string | undefined {
  const [finding] = standingFailures(storedFindings(folder));
  if (finding) return `"${finding.check}" failed`;
  return tests.some(hasFailed) ? 'a test failed' : undefined;
}

export const greenBaseline = (recording: Recording, tests: Test[], commit?: string): Baseline =>
  baselineOf(recording, tests, explain(recording, { tests }).explanation.causes, commit);

/** `flag` is the one that names the folder. */
export function readDiagnostics(flag: string, folder: string): Promise<Recording> {
  if (existsSync(journalPath(folder))) return readJournal(journalPath(folder));
  const what = existsSync(folder)
    ? 'has no journal.jsonl, so it is not the diagnostics of a recorded job'
    : 'does not exist';
  throw new InputError({ subject: flag, message: `${folder} ${what}. Name the folder of an unpacked artifact.` });
}

function answer(
  recording: Recording,
  { lookBack, ...question }: Asking,
  { tests, unread }: KnownTests,
  baseline?: Baseline,
): Found {
  const found = explain(recording, {
    ...question,
    tests,
    baseline,
    since: lookBack === undefined ? undefined : recording.endedAt - lookBack,
  });
  found.explanation.unread.push(...unread);
  return { ...found, recording, tests };
}

async function located(world: World, found: Found, applied: Applied[]): Promise<Found> {
  const baselineCommit = found.explanation.comparedWith?.commit;
  const causes = await locateCauses(world, found.explanation.causes, found.recording, { applied, baselineCommit });
  return { ...found, explanation: { ...found.explanation, causes } };
}
