import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach } from '@jest/globals';
import { silentLog } from '../../src/base/world.ts';
import { OutputReader } from '../../src/suites/output/output-reader.ts';
import { readTests, type KnownTests, type TestSources } from '../../src/suites/read-tests.ts';
import { RunLog } from '../../src/suites/run/run-log.ts';
import { beginning } from '../../src/suites/sighting.ts';
import type { Test } from '../../src/suites/test.ts';
import { projectRoot } from './environment.ts';

const fixtures = join(projectRoot, '__tests__/fixtures/suites');

export const fixture = (path: string): string => readFileSync(join(fixtures, path), 'utf8');

export const writtenAt = (name: string): number =>
  (JSON.parse(fixture('written.json')) as Record<string, number>)[name]!;

/** A time of the hour in which the fixtures were made, such as `33:00.707`. */
export const at = (time: string): number => Date.parse(`2026-12-31T08:${time}Z`);

export type TimedLine = [at: number, line: string];

export const outputOf = (name: string): TimedLine[] =>
  [...fixture(`output/${name}.timed`).matchAll(/^(\d+) (.*)$/gm)].map(([, time, line]) => [Number(time), line!]);

export const named = (tests: Test[], name: string): Test => tests.find((test) => test.name === name)!;

export const outcomes = (tests: Test[]): string[] =>
  tests.flatMap(({ name, outcome, scope }) => (scope === 'command' ? [] : `${name}: ${outcome}`)).sort();

export const world = { env: process.env, log: silentLog, signal: new AbortController().signal };

/** A job of each test's own, whose workspace has the suites of the fixtures. */
export function useJob() {
  let folder = '';
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), 'kindguard-suites-'));
    cpSync(join(fixtures, 'shop'), join(folder, 'shop'), { recursive: true });
  });
  afterEach(() => rmSync(folder, { recursive: true }));

  const path = (file = '') => join(folder, 'shop', file);
  function write(file: string, content: string | Uint8Array, time = at('33:30')): string {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), content);
    utimesSync(path(file), time / 1000, time / 1000);
    return path(file);
  }
  return {
    path,
    write,
    report: (name: string, file = name) => write(file, fixture(`reports/${name}`), writtenAt(name)),
    /** As a `kindguard run` that got these lines, and began a second before the first. */
    ran(lines: TimedLine[], outcome: Test['outcome'] = 'failed'): void {
      const [start, end] = [lines[0]![0] - 1000, lines.at(-1)![0]];
      const log = new RunLog([folder]);
      log.note({ ...beginning('make e2e', start, 'command'), outcome, end, duration: end - start });
      const reader = new OutputReader(start - 2000, (test) => log.note(test));
      for (const [time, line] of lines) {
        reader.line(line, time);
        log.flush();
      }
    },
    read: (more?: Partial<TestSources>): Promise<KnownTests> =>
      readTests(world, { sessionFolder: folder, workspace: path(), since: at('30:00'), until: at('59:59'), ...more }),
  };
}
