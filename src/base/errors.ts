import { fullText, wording, type Finding, type Location } from './finding.ts';

export interface Problem extends Location {
  /** The input, flag or key at fault. */
  subject: string;
  /** The cause, then the remedy. */
  message: string;
}

/** What the user gave cannot be used. Raised before anything is created; the command exits with 2. */
export class InputError extends Error {
  readonly problems: Problem[];

  constructor(...problems: Problem[]) {
    super(problems.map(({ subject, message }) => `${subject}: ${message}`).join('\n'));
    this.problems = problems;
  }
}

/** Ends a command with findings that are already worded. */
export class FindingsError extends Error {
  readonly findings: Finding[];

  constructor(...findings: Finding[]) {
    super(findings.map((finding) => `${finding.subject}: ${fullText(finding)}`).join('\n'));
    this.findings = findings;
  }
}

/** The message, with that of each cause that it does not already hold. */
export function messageOf(error: unknown): string {
  if (typeof error !== 'object' || error === null || !('message' in error)) return String(error);
  // A refused connection to a name with several addresses has an empty message and a code.
  const own = String(error.message) || (codeOf(error) ?? 'failed');
  const cause = 'cause' in error && error.cause !== undefined ? messageOf(error.cause) : '';
  return own.includes(cause) ? own : `${own}: ${cause}`;
}

/** Node's name for a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function findingsOf(error: unknown, check: string, subject: string): Finding[] {
  if (error instanceof FindingsError) return error.findings;
  if (error instanceof InputError)
    return error.problems.map((each) => ({ check: 'input', outcome: 'fail', ...each, ...wording(each.message) }));
  return [{ check, subject, outcome: 'fail', ...wording(messageOf(error)) }];
}
