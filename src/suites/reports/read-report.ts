import { closeSync, openSync, readSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { mebibyte } from '../../base/user-file.ts';
import { slack, type Stretch } from '../times.ts';
import { readGinkgoJson } from './ginkgo-json.ts';
import { readGoJson } from './go-json.ts';
import { OtherRun, readJunit } from './junit.ts';
import type { Report, ReportReader } from './report.ts';

export const reportSizeLimit = 64 * mebibyte;

const prolog = String.raw`^(?:\s|<\?[^>]*>|<!--(?:(?!-->)[^])*-->|<!DOCTYPE[^>]*>)*`;
const ourOwn = new RegExp(`${prolog}<testsuites name="kindguard"`);

/** By how a file begins. */
const formats: [RegExp, ReportReader][] = [
  [new RegExp(String.raw`${prolog}<testsuites?[\s>/]`), readJunit],
  [/^\s*\[\s*\{[^]*"(?:SuitePath|SpecReports)"/, readGinkgoJson],
  [/^[ \t]*\{.{0,500}"Action": ?"(?:start|run|output|build-output)"/m, readGoJson],
];

const head = Buffer.alloc(16 * 1024);

/** Undefined for a file that is no report of the user's. */
export function readerFor(path: string): ReportReader | undefined {
  const descriptor = openSync(path, 'r');
  try {
    const text = decoded(head.subarray(0, readSync(descriptor, head)));
    return ourOwn.test(text) ? undefined : formats.find(([start]) => start.test(text))?.[1];
  } finally {
    closeSync(descriptor);
  }
}

/** Its tests that ran during the recording. Throws the reason if it cannot be used. */
export async function readReport(path: string, recorded: Stretch): Promise<Report> {
  const stats = await stat(path);
  if (!stats.isFile()) throw new Error('it is not a file');
  if (stats.size === 0) throw new Error('it is empty');
  const read = readerFor(path);
  if (!read) throw new Error(`it is not a suite's JUnit XML, Ginkgo's JSON or the output of "go test -json"`);
  if (stats.size > reportSizeLimit) throw new Error(`it is larger than the limit of ${reportSizeLimit / mebibyte} MiB`);
  const writtenAt = Math.ceil(stats.mtimeMs);
  if (writtenAt < recorded.start) throw new OtherRun();

  const possible = { start: recorded.start, end: Math.min(writtenAt, recorded.end) };
  const text = decoded(await readFile(path)).replaceAll(/\r\n?/g, '\n');
  const { tests, isCutShort } = read(text, { possible, isOriginal: writtenAt <= recorded.end + slack });
  const current = tests.filter(({ start, end }) => end >= recorded.start && start <= recorded.end + slack);
  if (current.length === 0 && tests.length > 0) throw new OtherRun();
  return { tests: current, isCutShort };
}

const decoded = (bytes: Uint8Array): string => legacyHookDecode(bytes, 'utf-8');
