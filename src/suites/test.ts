/**
 * `timed-out`: it ran out of its own time. `interrupted`: a signal or its suite's deadline stopped it. `unfinished`: it
 * began, and no end was seen. `running`: it has not ended yet, which is no failure.
 */
export type TestOutcome = 'passed' | 'failed' | 'skipped' | 'timed-out' | 'interrupted' | 'unfinished' | 'running';

/** A test of the user's own suite. Times are milliseconds since the epoch. Its text is not filtered yet. */
export interface Test {
  name: string;
  /** The Go package, Ginkgo's description, or the like. */
  suite?: string;
  /** Each command of `kindguard run` is listed. A suite is only if it failed as a whole, as by running out of time. */
  scope: 'test' | 'suite' | 'command';
  outcome: TestOutcome;
  message?: string;
  /** From the workspace, and only if it is there. Of a failed test, the place of the failed assertion. */
  file?: string;
  line?: number;
  /** `inferred`: it ran somewhere between `start` and `end`, which may be further apart than its `duration`. */
  timing: 'exact' | 'inferred';
  start: number;
  end: number;
  duration: number;
  /** What it did after this is its clean-up. It is exact, whatever the `timing`. */
  failedAt?: number;
  /** The one that chainsaw or kuttl gave it. */
  namespace?: string;
  /** It passed only at the last of so many. The times span them all. */
  attempts?: number;
  /** Only chainsaw's report says that it passed, and that leaves out a `finally` or `cleanup`, which this test has. */
  mayHaveFailed?: boolean;
  /** Of a command that failed: so did a test, suite or command within it, which says more. */
  hasFailedPart?: boolean;
  /** Of a suite or command that did not get to its end: the tests that took its time, the longest first. */
  slowest?: { name: string; duration: number }[];
}

export const hasFailed = ({ outcome }: Pick<Test, 'outcome'>): boolean =>
  outcome !== 'passed' && outcome !== 'skipped' && outcome !== 'running';
