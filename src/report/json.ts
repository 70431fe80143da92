import type { Cause, Explanation } from '../base/cause.ts';
import { fullText, type Finding } from '../base/finding.ts';

export function renderJson(findings: Finding[], explanation?: Explanation): string {
  const published = findings.map(({ check, subject, outcome, file, line, ...said }) => ({
    check,
    subject,
    outcome,
    message: fullText(said),
    file,
    line: file ? line : undefined,
  }));
  const json = {
    version: 1,
    findings: published,
    causes: explanation?.causes.map(publishedCause) ?? [],
    usual: explanation?.usual?.map(publishedCause),
    unread: explanation?.unread ?? [],
  };
  // The same value to a JSON reader, and no command to a runner that reads this output.
  return `${JSON.stringify(json, undefined, 2).replaceAll('##[', String.raw`##\u005b`)}\n`;
}

const publishedCause = ({
  reason,
  subject,
  active,
  isBlamed,
  tests,
  message,
  remedy,
  victims,
  evidence,
  file,
  line,
}: Cause) => ({
  reason,
  subject,
  active,
  blamed: isBlamed,
  test: tests?.map(({ name, file, line }) => ({ name, file, line }))[0],
  tests: tests?.map(({ name, file, line }) => ({ name, file, line })),
  message,
  remedy,
  victims: victims.map((victim) => victim.subject),
  evidence: evidence.map(({ at = 0, source, text }) => ({
    at: new Date(at).toISOString().replace(/\.\d+/, ''),
    source,
    text,
  })),
  file,
  line: file ? line : undefined,
});
