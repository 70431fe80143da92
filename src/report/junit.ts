import XMLBuilder from 'fast-xml-builder';
import { fullText, type Finding, type Outcome } from '../base/finding.ts';
import { firstLine } from '../base/text.ts';
import { printable } from './inert.ts';

const elements: Partial<Record<Outcome, string>> = { fail: 'failure', unknown: 'error', skipped: 'skipped' };

/**
 * One suite for each checks file and each other check, and one case a finding. JUnit has no warnings, so those pass with
 * their text as output.
 */
export function renderJunit(findings: Finding[]): string {
  const testsuite = [...Map.groupBy(findings, suiteOf)].map(([name, group]) => ({
    '@_name': printable(name),
    ...counts(group),
    testcase: group.map(testcase),
  }));
  return new XMLBuilder({ ignoreAttributes: false, format: true, suppressBooleanAttributes: false }).build({
    '?xml': { '@_version': '1.0', '@_encoding': 'UTF-8' },
    testsuites: { '@_name': 'kindguard', ...counts(findings), testsuite },
  });
}

const suiteOf = ({ check, file }: Finding): string => (check === 'checks' && file) || check;

/** In seconds. Only the tests of checks files are timed. */
function timeOf(findings: Pick<Finding, 'took'>[]): { '@_time'?: string } {
  const times = findings.flatMap(({ took }) => took ?? []);
  return times.length > 0 ? { '@_time': (times.reduce((sum, each) => sum + each) / 1000).toFixed(3) } : {};
}

function counts(findings: Finding[]): object {
  const count = (outcome: Outcome) => findings.filter((finding) => finding.outcome === outcome).length;
  return {
    '@_tests': findings.length,
    '@_failures': count('fail'),
    '@_errors': count('unknown'),
    '@_skipped': count('skipped'),
    ...timeOf(findings),
  };
}

function testcase({ check, subject, outcome, file, line, ...said }: Finding): object {
  const text = printable(fullText(said));
  const element = elements[outcome];
  return {
    '@_classname': printable(check),
    '@_name': printable(subject),
    ...(file && { '@_file': printable(file), '@_line': line }),
    ...timeOf([said]),
    ...(element
      ? { [element]: { '@_message': firstLine(text), '#text': text } }
      : { 'system-out': outcome === 'warn' ? `warning: ${text}` : text }),
  };
}
