import { glob } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { codeOf, messageOf } from '../base/errors.ts';
import type { World } from '../base/world.ts';
import { Locator } from './locate.ts';
import { mergeSightings } from './merge.ts';
import { committedAmong, findReports } from './reports/find-reports.ts';
import { OtherRun } from './reports/junit.ts';
import { readReport } from './reports/read-report.ts';
import { readRuns } from './run/run-log.ts';
import type { Sighting } from './sighting.ts';
import { hasFailed, type Test } from './test.ts';
import { wholeWords, withoutColours } from './text.ts';
import { slack } from './times.ts';
import { listWorkspace, mostFiles } from './workspace.ts';

export const mostReports = 1000;

export interface TestSources {
  /** Where `kindguard run` has noted tests. */
  sessionFolder?: string;
  /** Searched for reports, and for the files of tests. */
  workspace: string;
  /** The recording's start, and its end (default: now). A report of another time is not this job's. */
  since: number;
  until?: number;
  /** The input `test_reports`, from the workspace. */
  globs?: string[];
  /** Those of `--test-report`, from the working folder. */
  files?: string[];
}

export interface KnownTests {
  /** The earliest first. */
  tests: Test[];
  /** Each report that could not be read, or only in part, with the reason. */
  unread: string[];
}

/** The tests of the user's own suites. It rejects only if the world's signal is aborted. */
export async function readTests(world: World, sources: TestSources): Promise<KnownTests> {
  const { sessionFolder, since, until = Date.now(), globs = [], files = [] } = sources;
  const { runs, unread } = sessionFolder ? readRuns(sessionFolder) : { runs: [], unread: [] as string[] };
  const workspace = await listWorkspace(resolve(sources.workspace), world.signal);
  if (!workspace.isWhole) unread.push(`test reports: only the workspace's first ${mostFiles} files were searched`);

  const named = new Set(files.map((file) => resolve(file)));
  const matched: string[] = [];
  for (const pattern of globs) {
    const paths = await Array.fromAsync(glob(pattern, { cwd: workspace.folder }));
    if (paths.length === 0) unread.push(`the test report ${pattern}: no file matches`);
    for (const path of paths.sort()) matched.push(resolve(workspace.folder, path));
  }
  const all = [
    ...new Set([...named, ...matched, ...(await findReports(world, workspace, { start: since, end: until }))]),
  ];
  if (all.length > mostReports) unread.push(`test reports: only ${mostReports} of ${all.length} were read`);
  const paths = all.slice(0, mostReports);
  const committed = await committedAmong(
    world,
    workspace,
    paths.filter((path) => !named.has(path)),
  );

  const reports: Sighting[][] = [];
  for (const path of paths) {
    world.signal.throwIfAborted();
    const inside = relative(workspace.folder, path);
    const note = (reason: string) =>
      unread.push(`the test report ${inside.startsWith('../') ? path : inside}: ${reason}`);
    try {
      if (committed.has(path)) throw new OtherRun();
      const { tests, isCutShort } = await readReport(path, { start: since, end: until });
      if (isCutShort) note('it is cut short, so tests may be missing');
      reports.push(tests);
    } catch (error) {
      // An old report that nobody has named is no news.
      if (!(error instanceof OtherRun) || named.has(path) || matched.includes(path)) note(reasonOf(error));
    }
  }

  const locator = new Locator(workspace);
  // Of two sources that know as much, the first is taken, and a report has the whole message.
  const sightings = mergeSightings([...reports, ...runs]);
  const tests = sightings.map((sighting) => testOf(sighting, locator.locate(sighting), sightings));
  return { tests, unread };
}

// JSON's errors quote a few characters of the file, which may be half a credential.
const reasonOf = (error: unknown): string =>
  codeOf(error) === 'ENOENT'
    ? 'it does not exist'
    : error instanceof SyntaxError
      ? 'it is not valid JSON'
      : messageOf(error);

function testOf(sighting: Sighting, located: Partial<Test>, all: Sighting[]): Test {
  const { scope, outcome, message, timing, start, end, duration, failedAt, namespace, attempts } = sighting;
  const parts =
    scope === 'test' || !hasFailed(sighting)
      ? []
      : all.filter(
          (other) =>
            other !== sighting &&
            other.start >= start - (other.timing === 'exact' && timing === 'exact' ? 50 : slack) &&
            other.end <= end + (other.timing === 'exact' && timing === 'exact' ? 50 : slack) &&
            (other.scope !== 'command' || other.start > start),
        );
  const own = parts.filter((part) => part.suite === sighting.name);
  const slowest = (outcome === 'failed' ? [] : own.length > 0 ? own : parts)
    .filter((part) => part.scope === 'test' && part.duration > 0)
    .sort((a, b) => b.duration - a.duration)
    .slice(0, 5)
    .map((part) => ({ name: shortName(part.name), duration: part.duration }));
  const test: Test = {
    ...{ name: shortName(sighting.name), suite: sighting.suite && shortName(sighting.suite), scope, outcome, message },
    ...located,
    ...{ timing, start, end, duration, failedAt, namespace, attempts },
    hasFailedPart: (scope === 'command' && parts.some(hasFailed)) || undefined,
    slowest: slowest.length > 0 ? slowest : undefined,
  };
  return Object.fromEntries(Object.entries(test).filter(([, value]) => value !== undefined)) as unknown as Test;
}

const shortName = (name: string): string => wholeWords(withoutColours(name), 500);
