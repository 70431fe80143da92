import { byImportance, fullText, type Finding, type Location, type Outcome } from '../base/finding.ts';
import { inert } from './inert.ts';

/** What matters most comes last, nearest to the prompt. */
export function renderText(findings: Finding[]): string {
  if (findings.length === 0) return '';
  const groups = Map.groupBy(byImportance(findings), ({ outcome }) => outcome);
  const lines = [...groups.values()]
    .reverse()
    .flat()
    .map((finding) => {
      const text = [placeOf(finding), titleOf(finding), fullText(finding)].filter(Boolean).join(': ');
      return finding.outcome.toUpperCase().padEnd(8) + inert(text).replaceAll('\n', `\n${' '.repeat(8)}`);
    });
  return inert(`${lines.join('\n')}\n${tally(findings)}\n`);
}

export const titleOf = ({ check, subject }: Finding): string => (subject ? `${check} ${subject}` : check);

export function placeOf({ file, line, column }: Location): string {
  if (!file) return line ? `line ${line}` : '';
  return [file, line, column].filter(Boolean).join(':');
}

const outcomeWords: Record<Outcome, string> = {
  fail: 'failed',
  unknown: 'unknown',
  warn: 'warned',
  skipped: 'skipped',
  pass: 'passed',
};

export const tally = (findings: Finding[]): string =>
  [...Map.groupBy(byImportance(findings), ({ outcome }) => outcome)]
    .map(([outcome, group]) => `${group.length} ${outcomeWords[outcome]}`)
    .join(', ');
