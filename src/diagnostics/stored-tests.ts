import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from '../base/files.ts';
import type { World } from '../base/world.ts';
import { filterFor } from '../credentials/filter.ts';
import { ClusterFilter, patienceForDiagnostics, sessionFilter, timeToLearn } from '../recording/cluster-filter.ts';
import type { Recording } from '../recording/recording.ts';
import { whyNoQuotes } from '../recording/source.ts';
import type { Session } from '../session/session.ts';
import { readTests, type KnownTests } from '../suites/read-tests.ts';
import type { Test } from '../suites/test.ts';

// The tests of the user's own suite, as they may be shown.

export const testsFile = 'tests.json';

/** A table test may have a value in its name. */
export const mapTestTexts = (tests: Test[], change: (text: string) => string): Test[] =>
  tests.map((test) => ({
    ...test,
    name: change(test.name),
    suite: test.suite && change(test.suite),
    message: test.message && change(test.message),
    slowest: test.slowest?.map((each) => ({ ...each, name: change(each.name) })),
  }));

export const renderTests = (tests: Test[]): string => `${JSON.stringify({ version: 1, tests }, undefined, 2)}\n`;

const workspaceOf = ({ env }: World, session?: Session): string =>
  session?.workspace ?? env.GITHUB_WORKSPACE ?? process.cwd();

/** Those that `kindguard run` has noted, and those of the reports that the job has written or names. */
export function unfilteredTests(world: World, session: Session, files?: string[]): Promise<KnownTests> {
  const { folder: sessionFolder, startedAt: since, testReports: globs } = session;
  return readTests(world, { sessionFolder, workspace: workspaceOf(world, session), since, globs, files });
}

export async function testsOfSession(world: World, session: Session, files?: string[]): Promise<KnownTests> {
  const { tests, unread } = await unfilteredTests(world, session, files);
  if (tests.length === 0) return { tests, unread };
  const filter = sessionFilter(filterFor(world.env), session, patienceForDiagnostics(world.signal));
  const { data, incomplete } = await filter.apply(tests, 3 * timeToLearn(world.signal), {
    map: mapTestTexts,
    isQuote: true,
  });
  const mayQuote = !incomplete && !whyNoQuotes({ session });
  return { tests: mayQuote ? data : data.map((test) => ({ ...test, message: undefined })), unread };
}

/** Those of reports that are named for a recording which has no session. */
export async function testsOfReports(
  world: World,
  { startedAt: since, endedAt: until }: Recording,
  files: string[],
): Promise<KnownTests> {
  const { tests, unread } = await readTests(world, { workspace: workspaceOf(world), since, until, files });
  const { data } = await new ClusterFilter(filterFor(world.env), {}).apply(tests, 0, { map: mapTestTexts });
  return { tests: data, unread };
}

/** Of a folder of diagnostics. */
export function storedTests(folder: string): KnownTests {
  const file = join(folder, testsFile);
  if (!existsSync(file)) return { tests: [], unread: [] };
  try {
    const { tests } = readJson(file) as { tests: Test[] };
    if (tests.every(({ name, start, end }) => typeof name === 'string' && start <= end)) return { tests, unread: [] };
  } catch {
    // It is told below.
  }
  return { tests: [], unread: [`${testsFile}: it is damaged`] };
}
