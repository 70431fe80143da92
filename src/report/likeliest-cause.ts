import { byImportance, needsAttention, type Finding } from '../base/finding.ts';

// These run when the job is over, so they explain nothing in it.
const aftermath = ['diagnostics', 'teardown'];

/** The most serious finding and, of equals, the one that went wrong first: later faults tend to follow from it. */
export function likeliestCause(findings: Finding[]): Finding | undefined {
  const suspects = byImportance(findings.filter((each) => needsAttention(each) && !aftermath.includes(each.check)));
  const worst = suspects.filter(({ outcome }) => outcome === suspects[0]?.outcome);
  return worst.sort((a, b) => firstFault(a) - firstFault(b))[0];
}

const firstFault = ({ timeline = [] }: Finding): number =>
  timeline.reduce((first, { at, bad }) => (bad ? Math.min(first, at) : first), Number.MAX_SAFE_INTEGER);
