import type { Cause } from '../base/cause.ts';
import { byImportance, needsAttention, type Finding, type Moment } from '../base/finding.ts';

const most = { causes: 5, subjects: 8, moments: 8, labelLength: 64 };

export interface Chart {
  chart: string;
  /** Each text that cannot be drawn, with the label that stands for it. */
  notes: Map<string, string>;
}

/** A Mermaid chart of how long the first causes lasted and what happened to each thing that needs attention, on one axis of UTC time. */
export function mermaidTimeline(findings: Finding[], causes: Cause[] = []): Chart | undefined {
  const drawn = byImportance(findings.filter((finding) => needsAttention(finding) && finding.timeline?.length));
  const first = causes.slice(0, most.causes);
  const subjects = [...new Set([...first, ...drawn].map(({ subject }) => subject))].slice(0, most.subjects);
  if (subjects.length === 0) return undefined;
  const notes: Chart['notes'] = new Map();
  const label = (text: string) => labelOf(text, notes);
  const lines = [
    `%%{init: ${JSON.stringify(lookFor(subjects))}}%%`,
    'gantt',
    // Without a zone, the reader's browser shows these digits unchanged: the same as in the job's raw log.
    'dateFormat YYYY-MM-DD HH:mm:ss.SSS',
    'axisFormat %H:%M:%S',
    'todayMarker off',
    ...subjects.flatMap((subject) => [
      `section ${label(subject)}`,
      ...first.filter((cause) => cause.subject === subject).map((cause) => `${label(cause.reason)} ${bar(cause)}`),
      ...telling(drawn.flatMap((each) => (each.subject === subject ? (each.timeline ?? []) : []))).map(
        (moment) => `${label(moment.what)} ${milestone(moment)}`,
      ),
    ]),
  ];
  return { chart: lines.join('\n'), notes };
}

const lookFor = (subjects: string[]) => ({
  gantt: {
    leftPadding: Math.max(240, ...subjects.filter(isDrawable).map(({ length }) => 7 * length + 16)),
    rightPadding: 40,
    barHeight: 16,
    barGap: 18,
    fontSize: 13,
    sectionFontSize: 12,
    numberSectionStyles: 2,
  },
  themeCSS: '.tick line { opacity: 0.15 } .milestoneText { font-style: normal }',
});

/** In order. Of too many, the first bad ones are kept, and the last of all, which says how it ended. */
function telling(moments: Moment[]): Moment[] {
  const ordered = moments.toSorted((a, b) => a.at - b.at);
  const byWorth = new Set([...ordered.slice(-1), ...ordered.filter(({ bad }) => bad), ...ordered]);
  const chosen = new Set(byWorth.values().take(most.moments));
  return ordered.filter((moment) => chosen.has(moment));
}

const milestone = ({ at, bad }: Omit<Moment, 'what'>): string =>
  `:${bad ? 'crit' : 'done'}, milestone, ${dateTime(at)}, 0s`;

// One that is too short to be seen as a bar is drawn as a moment.
const bar = ({ since, until, active }: Cause): string =>
  until - since < 1000
    ? milestone({ at: since, bad: active })
    : `:${active ? 'crit' : 'done'}, ${dateTime(since)}, ${dateTime(until)}`;

const dateTime = (at: number): string => new Date(at).toISOString().replace('T', ' ').replace('Z', '');

// Mermaid has no quoting here, and the runner finds a masked value only where it is whole and not escaped.
const isDrawable = (text: string): boolean =>
  text.length <= most.labelLength && /^[\p{L}\p{N} .,/()=_…-]*$/u.test(text);

// Mermaid reads a line's first word, or any date, as a keyword. So each label begins with a space of no width.
function labelOf(text: string, notes: Chart['notes']): string {
  if (!isDrawable(text) && !notes.has(text)) notes.set(text, `note ${notes.size + 1}`);
  return `#8203;${notes.get(text) ?? text}`;
}
