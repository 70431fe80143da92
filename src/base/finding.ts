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

/** Something that was seen, as it was seen. */
export interface Evidence {
  text: string;
  /** Where the cluster said it. */
  source?: 'status' | 'event' | 'log' | 'audit';
  /** Milliseconds since the epoch. */
  at?: number;
  /** Shown once above a run of evidence that shares it, such as `Log of pod/web (main)`. */
  heading?: string;
}

export interface Finding extends Location {
  check: string;
  subject: string;
  outcome: Outcome;
  /** One line, which stands alone. */
  message: string;
  evidence?: Evidence[];
  /** What to do about it, or where to read on. */
  advice?: string[];
  timeline?: Moment[];
  /** In milliseconds. Of a test, it includes the clean-up. */
  took?: number;
  /** Of a test of a checks file: when it ran, what its failed step was about, and what had been applied by then. */
  test?: { since: number; until: number; subjects: string[]; applied?: string[] };
}

export type Wording = Pick<Finding, 'message' | 'evidence' | 'advice'>;

/** For texts that may have several lines, as errors do: the very first line is the message, and the rest is evidence. */
export function wording(...texts: string[]): Wording {
  const [message = '', ...rest] = texts.flatMap((text) => text.split('\n'));
  return rest.length > 0 ? { message, evidence: rest.map((text) => ({ text })) } : { message };
}

/** All that a finding says, as plain lines. */
export function fullText({ message, evidence = [], advice = [] }: Wording): string {
  const quoted = evidence.flatMap(({ text, heading }, index) => {
    if (heading === undefined) return text;
    return heading === evidence[index - 1]?.heading ? `  ${text}` : [`${heading}:`, `  ${text}`];
  });
  return [message, ...quoted, ...advice].join('\n');
}

export const failsStep = ({ outcome }: Finding): boolean => outcome === 'fail' || outcome === 'unknown';

export const needsAttention = (finding: Finding): boolean => failsStep(finding) || finding.outcome === 'warn';

const importance: Outcome[] = ['fail', 'unknown', 'warn', 'skipped', 'pass'];

/** Stable, so findings with one outcome keep the order that their check gave them. */
export const byImportance = (findings: Finding[]): Finding[] =>
  findings.toSorted((a, b) => importance.indexOf(a.outcome) - importance.indexOf(b.outcome));

/** The failures that still stand, each once. One that passed when it was run again does not. */
export function standingFailures<Each extends Finding>(findings: Each[]): Each[] {
  const standing = new Map<string, Each[]>();
  for (const finding of findings) {
    const { check, subject, file, outcome, message } = finding;
    const key = JSON.stringify([check, subject, file]);
    const others = standing.get(key)?.filter((each) => each.message !== message) ?? [];
    if (outcome === 'pass') standing.delete(key);
    else if (failsStep(finding)) standing.set(key, [...others, finding]);
  }
  return [...standing.values()].flat();
}
