import { createWriteStream, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { openPromise } from 'yauzl';
import { InputError, messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { withScratchFolder } from '../base/scratch.ts';
import { mebibyte } from '../base/user-file.ts';
import type { Environment } from '../base/world.ts';
import { storedTests, testsFile } from '../diagnostics/stored-tests.ts';
import { journalLimit, journalPath, readJournal } from '../recording/journal.ts';
import type { Recording } from '../recording/recording.ts';
import { reportFile, storedFindings } from '../report/results.ts';
import type { Test } from '../suites/test.ts';

export interface Job {
  recording: Recording;
  tests: Test[];
  findings: Finding[];
  /** What is damaged, and was passed over. */
  unread: string[];
}

const journal = journalPath('');

/** The only files that are read, each with its limit in bytes. A journal's last entry may pass the recorder's limit. */
const limits = new Map([
  [journal, 2 * journalLimit],
  [testsFile, 64 * mebibyte],
  [reportFile({ folder: '' }), 64 * mebibyte],
]);

/** `path` is a folder of diagnostics, or the zip file that GitHub gives for the artifact. */
export async function openDiagnostics(env: Environment, path: string): Promise<Job> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return readFolder(path, path);
  if (!stats?.isFile()) throw unusable(path, stats ? 'it is neither a folder nor a file' : 'it does not exist');
  return withScratchFolder(env, async (folder) => {
    await unzip(path, folder).catch((error: unknown) => {
      throw unusable(path, `it cannot be read as a zip file (${messageOf(error)})`);
    });
    return readFolder(folder, path);
  });
}

export const unusable = (path: string, why: string): InputError =>
  new InputError({
    subject: path,
    message: `${why}. Name the diagnostics of a job: the artifact's zip file, or its unpacked folder.`,
  });

/** No name from the archive becomes a path, and the library refuses an entry that is longer than it claims to be. */
async function unzip(path: string, folder: string): Promise<void> {
  const archive = await openPromise(path);
  for await (const entry of archive.eachEntry()) {
    const name = limits.keys().find((each) => each === entry.fileName);
    if (!name) continue;
    checkSize(name, entry.uncompressedSize);
    await pipeline(await archive.openReadStreamPromise(entry), createWriteStream(join(folder, name), { flags: 'wx' }));
  }
}

function checkSize(name: string, size: number): void {
  const limit = limits.get(name) ?? 0;
  if (size > limit) throw new Error(`its ${name} is larger than the limit of ${limit / mebibyte} MiB`);
}

async function readFolder(folder: string, path: string): Promise<Job> {
  try {
    if (!existsSync(journalPath(folder))) throw new Error(`it has no ${journal}`);
    for (const name of limits.keys()) {
      const stats = statSync(join(folder, name), { throwIfNoEntry: false });
      // A pipe or a device would never end.
      if (stats && !stats.isFile()) throw new Error(`its ${name} is not a regular file`);
      checkSize(name, stats?.size ?? 0);
    }
  } catch (error) {
    throw unusable(path, messageOf(error));
  }
  const recording = await readJournal(journalPath(folder));
  const { tests, unread } = storedTests(folder);
  const findings = storedFindings(folder);
  const lost = findings.filter(({ check }) => check === 'results').map(({ message }) => message);
  return { recording, tests, findings, unread: [recording.flaw ?? [], unread, lost].flat() };
}
