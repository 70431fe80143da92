import type { Test } from './test.ts';

/** Where a tool says that a test is. Few give a path that holds in the workspace. */
export type Place =
  | { kind: 'source'; file: string; line?: number }
  | { kind: 'go-function'; name: string }
  | { kind: 'chainsaw'; name: string; folder?: string; step?: string; operation?: string }
  | { kind: 'kuttl'; name: string; folder?: string; step?: number };

/** A test as one report or one command's output shows it. */
export interface Sighting extends Omit<Test, 'file' | 'line' | 'mayHaveFailed' | 'hasFailedPart' | 'slowest'> {
  /** The best first. */
  places: Place[];
  /** Counts the starts of a suite in its source. A namesake in the same start is no retry. */
  round?: number;
  /** It only holds other tests, or its outcome was never told. */
  isLeftOut?: boolean;
  /** Its source can say "passed" of a test that failed. */
  isUnsure?: boolean;
  /** Of a command, whose name does not tell it from others. */
  argumentsHash?: string;
}

export const sourceAt = (file: string | undefined, line?: string | number): Place[] =>
  file ? [{ kind: 'source', file, line: Number(line) || undefined }] : [];

export const beginning = (name: string, at: number, scope: Test['scope'] = 'test'): Sighting => ({
  name,
  scope,
  outcome: 'unfinished',
  timing: 'exact',
  start: at,
  end: at,
  duration: 0,
  places: [],
});
