import XMLBuilder from 'fast-xml-builder';
import { fullText, type Finding, type Outcome } from '../base/finding.ts';
import { firstLine } from '../base/text.ts';
import { printable } from './inert.ts';

const elements: Partial<Record<Outcome, string>> = { fail: 'failure', unknown: 'error', skipped: 'skipped' };

/** One suite a check, and one case a finding. JUnit has no warnings, so those pass with their text as output. */
export function renderJunit(findings: Finding[]): string {
  const testsuite = [...Map.groupBy(findings, ({ check }) => check)].map(([check, group]) => ({
    '@_name': printable(check),
    ...counts(group),
    testcase: group.map(testcase),
  }));
  return new XMLBuilder({ ignoreAttributes: false, format: true, suppressBooleanAttributes: false }).build({
    '?xml': { '@_version': '1.0', '@_encoding': 'UTF-8' },
    testsuites: { '@_name': 'kindguard', ...counts(findings), testsuite },
  });
}

function counts(findings: Finding[]): Record<string, number> {
  const count = (outcome: Outcome) => findings.filter((finding) => finding.outcome === outcome).length;
  return {
    '@_tests': findings.length,
    '@_failures': count('fail'),
    '@_errors': count('unknown'),
    '@_skipped': count('skipped'),
  };
}

function testcase({ check, subject, outcome, file, line, ...said }: Finding): object {
  const text = printable(fullText(said));
  const element = elements[outcome];
  return {
    '@_classname': printable(check),
    '@_name': printable(subject),
    ...(file && { '@_file': printable(file), '@_line': line }),
    ...(element
      ? { [element]: { '@_message': firstLine(text), '#text': text } }
      : { 'system-out': outcome === 'warn' ? `warning: ${text}` : text }),
  };
}
