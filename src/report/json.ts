import { fullText, type Finding } from '../base/finding.ts';

export function renderJson(findings: Finding[]): string {
  const published = findings.map(({ check, subject, outcome, file, line, ...said }) => ({
    check,
    subject,
    outcome,
    message: fullText(said),
    file,
    line: file ? line : undefined,
  }));
  // The same value to a JSON reader, and no command to a runner that reads this output.
  return `${JSON.stringify({ version: 1, findings: published }, undefined, 2).replaceAll('##[', String.raw`##\u005b`)}\n`;
}
