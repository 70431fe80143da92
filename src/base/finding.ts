export type Outcome = 'pass' | 'warn' | 'fail' | 'unknown' | 'skipped';

/** A place in a user's file. Lines and columns start at 1. */
export interface Location {
  file?: string;
  line?: number;
  column?: number;
}

/** One thing that happened to a finding's subject, for the summary's timeline. */
export interface Moment {
  /** Milliseconds since the epoch. */
  at: number;
  what: string;
  bad?: boolean;
}

export interface Finding extends Location {
  check: string;
  subject: string;
  outcome: Outcome;
  /** The first line stands alone as the headline; evidence follows on further lines. */
  message: string;
  timeline?: Moment[];
}

export const failsStep = ({ outcome }: Finding): boolean => outcome === 'fail' || outcome === 'unknown';

export const needsAttention = (finding: Finding): boolean => failsStep(finding) || finding.outcome === 'warn';

const importance: Outcome[] = ['fail', 'unknown', 'warn', 'skipped', 'pass'];

/** Stable, so findings with one outcome keep the order that their check gave them. */
export const byImportance = (findings: Finding[]): Finding[] =>
  findings.toSorted((a, b) => importance.indexOf(a.outcome) - importance.indexOf(b.outcome));
