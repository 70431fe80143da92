import type { Evidence } from '../../base/finding.ts';
import { shortened } from '../../base/text.ts';
import { printable } from '../inert.ts';
import type { PageData } from './page-data.ts';

const mostBytes = 8_000_000;

interface Detail {
  /** Of each trouble's evidence. */
  lines: number;
  /** Of each text. No subject is longer than the least of these. */
  characters: number;
}

const levels: Detail[] = [
  { lines: 200, characters: 4000 },
  { lines: 20, characters: 1000 },
  { lines: 6, characters: 400 },
  { lines: 2, characters: 400 },
  { lines: 0, characters: 400 },
];

/** JSON for a script element, in the most detail that keeps the file small. */
export function embeddedJson(data: PageData): string {
  let json = '';
  for (const detail of levels) {
    json = inDetail(data, detail);
    if (Buffer.byteLength(json) <= mostBytes) break;
  }
  return json;
}

function inDetail({ timeline, ...rest }: PageData, { lines, characters }: Detail): string {
  const lanes = timeline.lanes.map((lane) => ({
    ...lane,
    bars: lane.bars.map((bar) => ({ ...bar, evidence: bothEnds(bar.evidence, lines) })),
  }));
  const shown = (_: string, value: unknown) =>
    typeof value === 'string' ? shortened(printable(value), characters) : value;
  // Without a `<`, no text can end the element or begin a comment in it.
  return JSON.stringify({ ...rest, timeline: { ...timeline, lanes } }, shown).replaceAll('<', String.raw`\u003c`);
}

function bothEnds(evidence: Evidence[], most: number): Evidence[] {
  const left = evidence.length - most;
  if (left <= 0) return evidence;
  return evidence.toSpliced(most / 2, left, { text: `[${left} more left out, to keep the report small]` });
}
