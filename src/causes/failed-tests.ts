import type { Lane } from '../base/cause.ts';
import { standingFailures, type Finding } from '../base/finding.ts';
import type { Lineage } from '../subjects/lineage.ts';
import { hostOf } from '../subjects/services/service-source.ts';
import { partsOf } from '../subjects/trouble.ts';
import type { Settled } from './settle.ts';

export const failedTest = 'failed-test';

/** A test that failed depends on what its step was about, so it is linked like any trouble. It is never a cause itself. */
export function testTroubles(findings: Finding[], lineage: Lineage): Settled[] {
  return standingFailures(findings).flatMap(({ subject, test }): Settled[] => {
    if (!test) return [];
    const { since, until, subjects } = test;
    // A pod's troubles are its workload's.
    const related = subjects.flatMap((each) => [
      each,
      lineage.at(each, until)?.owner ?? each,
      ...lineage.descendants(each),
    ]);
    const hosts = subjects.filter((each) => partsOf(each).kind === 'service').map((each) => hostOf(each));
    const about = { subject, reason: failedTest, message: 'failed', weight: 'blocking' } as const;
    return [
      {
        ...about,
        evidence: [],
        since,
        until,
        failedAt: until,
        // A step looks until it fails, so what had come good by then is not why.
        backOff: 1000,
        ending: 'over',
        isUnexplained: true,
        needs: related,
        clues: [{ text: '', hosts }],
      },
    ];
  });
}

export function testLanes(findings: Finding[]): Lane[] {
  const marks = findings.flatMap(({ subject, outcome, test }) =>
    test
      ? [
          { at: test.since, text: `${subject}: began` },
          { at: test.until, text: `${subject}: ${outcome}` },
        ]
      : [],
  );
  const [first] = marks;
  return first
    ? [{ subject: 'checks/tests', since: first.at, bars: [], marks: marks.map((mark) => ({ ...mark, kind: 'test' })) }]
    : [];
}
