import type { Explanation } from '../base/cause.ts';
import { byImportance, failsStep, fullText, needsAttention, type Finding, type Outcome } from '../base/finding.ts';
import { counted, firstLine } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import { baselineNote, usualTitle } from './causes-text.ts';
import { causeInFull, causesInBrief } from './markdown-causes.ts';
import { code, codeSpan, folded, inline, link, list, quote, section, table } from './markup.ts';
import type { PhaseTime } from './progress.ts';
import { placeOf, tally, titleOf } from './text.ts';
import { mermaidTimeline, type Chart } from './timeline.ts';
import { wholeLines } from './whole-lines.ts';

export interface Summary {
  /** What ran, such as `up` or `post step`. */
  title: string;
  findings: Finding[];
  /** Rows of a small table: nodes, versions, addresses. */
  facts?: Record<string, string[]>;
  times?: PhaseTime[];
  /** An earlier step failed, so causes are shown even if no finding fails. */
  jobFailed?: boolean;
  explanation?: Explanation;
  /** Where the report opens. */
  reportUrl?: string;
  /** They download the diagnostics, and replay them. */
  replayCommands?: string[];
}

// GitHub drops a whole summary that is over 1 MiB. With these, even the longest texts stay under it.
const most = { causesInFull: 3, findingsInFull: 20, findingLength: 3000, rows: 50, unread: 10, noteLength: 300 };

const marks: Record<Outcome, string> = { fail: '❌', unknown: '❓', warn: '⚠️', skipped: '⏭️', pass: '✅' };

/** The cause comes first, then what else needs attention. All the rest is one folded line. */
export function renderSummary(summary: Summary): string {
  const { title, jobFailed = false, explanation, reportUrl, replayCommands } = summary;
  const findings = byImportance(summary.findings);
  const inFull = findings.filter(needsAttention).slice(0, most.findingsInFull);
  const checkFailed = findings.some(failsStep);
  // Where nothing failed, there is nothing to explain.
  const shown = jobFailed || checkFailed ? explanation : undefined;
  const { causes = [], usual = [], unread = [] } = shown ?? {};
  const baseline = shown && baselineNote(shown);
  const blamed = causes.filter(({ isBlamed }) => isBlamed);
  const saysNoCause = shown ? blamed.length === 0 : jobFailed && inFull.length === 0;
  const noCause = saysNoCause ? `<p>${inline(shown?.withoutCause || 'No cause found.', 1000)}</p>` : '';
  const failedTests = causes.flatMap(({ tests = [] }) => tests).length;
  // kindguard's own checks may all pass in a job that did not.
  const ofTheJob = failedTests > 0 ? `${counted(failedTests, 'test')} failed` : 'the job did not pass';
  const isOfTheJob = failedTests > 0 || (jobFailed && !checkFailed && !findings.some(({ check }) => check === 'job'));
  const headline = isOfTheJob ? ofTheJob : tally(findings) || 'nothing to report';
  const mark = marks[checkFailed || isOfTheJob ? 'fail' : inFull.length > 0 || jobFailed ? 'warn' : 'pass'];
  const timeline = mermaidTimeline(findings, causes);

  const blocks = [
    `### ${mark} kindguard ${codeSpan(title)}: ${headline}`,
    ...section('Cause', blamed.slice(0, 1).map(causeInFull)),
    !checkFailed && noCause,
    ...section('Other causes', [
      ...blamed.slice(1, most.causesInFull).map(causeInFull),
      causesInBrief(blamed.slice(most.causesInFull)),
    ]),
    ...section('Failed checks', inFull.filter(failsStep).map(findingInFull)),
    checkFailed && noCause,
    ...section('Also seen', [causesInBrief(causes.filter(({ isBlamed }) => !isBlamed))]),
    folded(usualTitle(usual), causesInBrief(usual)),
    baseline && `<p>${inline(baseline)}</p>`,
    ...section('Warnings', inFull.filter((each) => !failsStep(each)).map(findingInFull)),
    ...section('Timeline (UTC)', timeline ? [`\`\`\`mermaid\n${timeline.chart}\n\`\`\``, notesOf(timeline)] : []),
    ...section('Could not be read', [unreadList(unread)]),
    reportUrl && `<p>${link(reportUrl, '<b>Open the report</b>')} to look through the whole job.</p>`,
    (jobFailed || checkFailed) &&
      replayCommands &&
      `<p>To use <code>kubectl</code> on the cluster as it was:</p>${quote(replayCommands.join('\n'))}`,
    theRest(summary, findings.slice(inFull.length)),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n\n`;
}

function findingInFull(finding: Finding): string {
  const [headline = '', ...evidence] = wholeLines(fullText(finding), most.findingLength).split('\n');
  const place = placeOf(finding);
  const heading = `${marks[finding.outcome]} <b>${inline(titleOf(finding))}</b>${place && ` at ${code(place)}`}`;
  return `<p>${heading}<br>${inline(headline, most.findingLength)}</p>${quote(evidence.join('\n'))}`;
}

const notesOf = ({ notes }: Chart): string =>
  table([...notes].map(([text, label]) => [label, inline(text, most.noteLength)]));

function unreadList(unread: string[]): string {
  const items = unread.slice(0, most.unread).map((each) => inline(each));
  return list(unread.length > items.length ? [...items, `and ${unread.length - items.length} more`] : items);
}

function theRest({ facts = {}, times = [] }: Summary, findings: Finding[]): string {
  const rows = findings
    .slice(0, most.rows)
    .map((finding) => [marks[finding.outcome], inline(titleOf(finding)), inline(firstLine(finding.message))]);
  const left = findings.length - rows.length;
  const parts = [
    table(Object.entries(facts).map(([label, values]) => [`<b>${inline(label)}</b>`, values.map(code).join(' ')])),
    table(rows),
    left > 0 ? `<p>The log has ${counted(left, 'more finding')}.</p>` : '',
    table(times.map(({ title, took }) => [inline(title), formatDuration(took)])),
  ];
  return folded(tally(findings) || 'Details', parts.join(''));
}
