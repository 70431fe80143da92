import type { Finding } from '../base/finding.ts';

export function renderJson(findings: Finding[]): string {
  const published = findings.map(({ check, subject, outcome, message, file, line }) => ({
    check,
    subject,
    outcome,
    message,
    file,
    line: file ? line : undefined,
  }));
  // The same value to a JSON reader, and no command to a runner that reads this output.
  return `${JSON.stringify({ version: 1, findings: published }, undefined, 2).replaceAll('##[', String.raw`##\u005b`)}\n`;
}
