import type { Cause } from '../base/cause.ts';
import { failsStep, type Finding, type Location } from '../base/finding.ts';
import { firstLine } from '../base/text.ts';
import type { Lane, TestFacts } from '../base/trace.ts';
import type { Failure } from '../failures/failure.ts';
import type { Span } from '../history/spans.ts';
import { hasFailed, type Test } from '../suites/test.ts';

/** A test of the user's own suite or of a checks file. */
export interface Run extends Span, Location {
  key: string;
  facts: TestFacts;
  test?: Test;
  failure?: Failure;
  /** The index of the cause of its failure. */
  cause?: number;
}

/** All that ran, in the order in which they began. */
export function runsOf(tests: Test[], findings: Finding[], failures: Failure[], causes: Cause[]): Run[] {
  const ofSuite = tests.map((test) => {
    const { name: title, outcome, message, start: since, end: until, file, line } = test;
    return { facts: { title, outcome, message, hasFailed: hasFailed(test) }, since, until, file, line, test };
  });
  const ofChecks = findings.flatMap((finding) => {
    const { subject: title, outcome, message, test, file, line } = finding;
    const facts = failsStep(finding)
      ? { title, outcome: 'failed', message, hasFailed: true }
      : { title, outcome: outcome === 'skipped' ? outcome : 'passed', hasFailed: false };
    return test ? { facts, since: test.since, until: test.until, file, line } : [];
  });
  return [...ofSuite, ...ofChecks]
    .filter(({ facts }) => facts.outcome !== 'skipped')
    .sort((a, b) => a.since - b.since || b.until - a.until)
    .map((run, index) => {
      const failure = failures.find(({ name, since }) => name === run.facts.title && since === run.since);
      const isIt = ({ name, until }: Pick<Failure, 'name' | 'until'>) =>
        name === failure?.name && until === failure.until;
      const cause = failure ? causes.findIndex((each) => each.failures?.some(isIt)) : -1;
      const facts = { ...run.facts, did: failure?.test?.did };
      return { ...run, key: `test/${index + 1}`, facts, failure, cause: cause < 0 ? undefined : cause };
    });
}

export function testLane({ key, facts, since, until, file, line, cause }: Run): Lane {
  const { outcome, hasFailed, message } = facts;
  const said = hasFailed && message ? `${outcome}: ${firstLine(message)}` : outcome;
  const type = hasFailed ? 'failed' : outcome === 'passed' ? 'passed' : 'other';
  return {
    ...{ key, subject: key, since, until, file, line, test: facts, marks: [] },
    bars: [{ since, until, reason: outcome, message: said, evidence: [], type, cause }],
  };
}
