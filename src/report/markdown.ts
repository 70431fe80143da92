import { byImportance, failsStep, fullText, needsAttention, type Finding, type Outcome } from '../base/finding.ts';
import { counted, firstLine, shortened } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import { printable } from './inert.ts';
import { likeliestCause } from './likeliest-cause.ts';
import type { PhaseTime } from './progress.ts';
import { placeOf, tally, titleOf } from './text.ts';
import { mermaidTimeline } from './timeline.ts';

export interface Summary {
  /** What ran, such as `up` or `post step`. */
  title: string;
  findings: Finding[];
  /** Rows of a small table: nodes, versions, addresses. */
  facts?: Record<string, string[]>;
  times?: PhaseTime[];
  /** An earlier step failed, so even a warning may be its cause. */
  jobFailed?: boolean;
}

// GitHub drops a whole summary that is over 1 MiB. With these, even text that is all escapes stays under it.
const limits = { inFull: 20, evidence: 4000, rows: 100, cell: 300 };

const marks: Record<Outcome, string> = { fail: '❌', unknown: '❓', warn: '⚠️', skipped: '⏭️', pass: '✅' };

/** The verdict and what needs attention come first; everything else is folded away. */
export function renderSummary({ title, findings, facts = {}, times = [], jobFailed = false }: Summary): string {
  // One failure alone needs no pointing out.
  const hasChoice = findings.some(failsStep) && findings.filter(needsAttention).length > 1;
  const cause = jobFailed || hasChoice ? likeliestCause(findings) : undefined;
  const ordered = byImportance(cause ? [cause, ...findings.filter((each) => each !== cause)] : findings);
  const timeline = mermaidTimeline(ordered);
  const inFull = ordered.filter(needsAttention).slice(0, limits.inFull);
  const others = inFull.filter((each) => each !== cause);
  const mark = marks[ordered.some(failsStep) ? 'fail' : inFull.length > 0 || jobFailed ? 'warn' : 'pass'];
  const blocks = [
    `### ${mark} kindguard ${code(title)}: ${tally(findings) || 'nothing to report'}`,
    cause && `#### Likeliest cause\n\n${findingInFull(cause)}`,
    !cause && jobFailed && 'The job failed, and nothing that kindguard saw in the cluster explains it.',
    timeline && `#### Timeline (UTC)\n\n\`\`\`mermaid\n${timeline}\n\`\`\``,
    (cause ?? timeline) && others.length > 0 && `#### ${cause ? 'Also found' : 'Findings'}`,
    ...others.map(findingInFull),
    table(Object.entries(facts).map(([label, values]) => [`<b>${escaped(label)}</b>`, values.map(code).join(' ')])),
    otherFindings(ordered.slice(inFull.length)),
    folded('Times', table(times.map(({ title, took }) => [escaped(title), formatDuration(took)]))),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n\n`;
}

function findingInFull(finding: Finding): string {
  const [headline = '', ...evidence] = shortened(printable(fullText(finding)), limits.evidence).split('\n');
  const place = placeOf(finding);
  const heading = `${marks[finding.outcome]} <b>${cell(titleOf(finding))}</b>${place && ` at ${code(place)}`}`;
  return `<p>${heading}<br>${escaped(headline)}</p>${evidence.length > 0 ? `<pre>${escaped(evidence.join('\n'))}</pre>` : ''}`;
}

function otherFindings(findings: Finding[]): string {
  const rows = findings
    .slice(0, limits.rows)
    .map((finding) => [marks[finding.outcome], cell(titleOf(finding)), cell(firstLine(finding.message))]);
  const left = findings.length - rows.length;
  return folded(
    tally(findings),
    table(rows) + (left > 0 ? `<p>The log has ${counted(left, 'more finding')}.</p>` : ''),
  );
}

const table = (rows: string[][]): string =>
  rows.length === 0
    ? ''
    : `<table>${rows.map((row) => `<tr>${row.map((each) => `<td>${each}</td>`).join('')}</tr>`).join('')}</table>`;

const folded = (label: string, html: string): string => html && `<details><summary>${label}</summary>${html}</details>`;

const code = (text: string): string => `<code>${cell(text)}</code>`;

const cell = (text: string): string => escaped(shortened(text, limits.cell));

/** Foreign text goes into HTML that stays on one line, with every character that Markdown or HTML acts on as a number. */
const escaped = (text: string): string =>
  printable(text).replaceAll(/[\n&<>"'`*_~[\]\\|#$@!]|:(?=\S)/g, (character) => `&#${character.charCodeAt(0)};`);
