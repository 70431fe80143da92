import type { Cause } from '../base/cause.ts';
import { byImportance, needsAttention, type Finding, type Moment } from '../base/finding.ts';
import { shortened } from '../base/text.ts';
import { printable } from './inert.ts';

const most = { causes: 5, subjects: 8, moments: 8, subjectLength: 32, momentLength: 50 };

/** A Mermaid chart of how long the first causes lasted and what happened to each thing that needs attention, on one axis of UTC time. */
export function mermaidTimeline(findings: Finding[], causes: Cause[] = []): string | undefined {
  const drawn = byImportance(findings.filter((finding) => needsAttention(finding) && finding.timeline?.length));
  const first = causes.slice(0, most.causes);
  const subjects = [...new Set([...first, ...drawn].map(({ subject }) => subject))].slice(0, most.subjects);
  if (subjects.length === 0) return undefined;
  return [
    `%%{init: ${JSON.stringify(look)}}%%`,
    'gantt',
    // Without a zone, the reader's browser shows these digits unchanged: the same as in the job's raw log.
    'dateFormat YYYY-MM-DD HH:mm:ss.SSS',
    'axisFormat %H:%M:%S',
    'todayMarker off',
    ...subjects.flatMap((subject) => [
      `section ${subjectLines(subject).map(plainText).join('<br>')}`,
      ...first.filter((cause) => cause.subject === subject).map(bar),
      ...telling(drawn.flatMap((each) => (each.subject === subject ? (each.timeline ?? []) : []))).map(milestone),
    ]),
  ].join('\n');
}

const look = {
  gantt: {
    leftPadding: 240,
    rightPadding: 40,
    barHeight: 16,
    barGap: 18,
    fontSize: 13,
    sectionFontSize: 12,
    numberSectionStyles: 2,
  },
  themeCSS: '.tick line { opacity: 0.15 } .milestoneText { font-style: normal }',
};

/** In order. Of too many, the first bad ones are kept, and the last of all, which says how it ended. */
function telling(moments: Moment[]): Moment[] {
  const ordered = moments.toSorted((a, b) => a.at - b.at);
  const byWorth = new Set([...ordered.slice(-1), ...ordered.filter(({ bad }) => bad), ...ordered]);
  const chosen = new Set(byWorth.values().take(most.moments));
  return ordered.filter((moment) => chosen.has(moment));
}

const milestone = ({ at, what, bad }: Moment): string =>
  `${label(what)} :${bad ? 'crit' : 'done'}, milestone, ${dateTime(at)}, 0s`;

// One that is too short to be seen as a bar is drawn as a moment.
const bar = ({ reason, since, until, active }: Cause): string =>
  until - since < 1000
    ? milestone({ at: since, what: reason, bad: active })
    : `${label(reason)} :${active ? 'crit' : 'done'}, ${dateTime(since)}, ${dateTime(until)}`;

const label = (text: string): string => plainText(oneLine(text, most.momentLength));

const dateTime = (at: number): string => new Date(at).toISOString().replace('T', ' ').replace('Z', '');

function subjectLines(subject: string): string[] {
  // A long one breaks after its last slash or dot that fits.
  const cut =
    subject.length > most.subjectLength ? (/^.*[/.]/.exec(subject.slice(0, most.subjectLength))?.[0].length ?? 0) : 0;
  return [subject.slice(0, cut), subject.slice(cut)].filter(Boolean).map((line) => oneLine(line, most.subjectLength));
}

const oneLine = (text: string, limit: number): string =>
  shortened(printable(text).replaceAll(/\s+/g, ' ').trim() || '(no text)', limit);

// Mermaid has no quoting here, and reads a line's first word, or any date, as a keyword. So the first character and
// all punctuation that could mean anything are written as entity codes.
const plainText = (text: string): string =>
  text.replaceAll(/^.|[^\p{L}\p{N} .,/()=_…-]/gu, (character) => `#${character.codePointAt(0) ?? 0};`);
