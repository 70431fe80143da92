import { gzipSync } from 'node:zlib';
import { shortened } from '../../base/text.ts';
import type { Quote, Records } from '../../base/trace.ts';
import { printable } from '../inert.ts';
import type { PageData } from './page-data.ts';

// Texts are cut here and no earlier, since half a credential would pass the filter.

const mostBytes = 4_000_000;

interface Detail {
  /** Of each problem's evidence. */
  lines: number;
  /** Of each text. No key is longer than the least of these. */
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

function inDetail(data: PageData, { lines, characters }: Detail): string {
  const lanes = data.lanes.map((lane) => ({
    ...lane,
    bars: lane.bars.map((bar) => ({ ...bar, evidence: bothEnds(bar.evidence, lines) })),
  }));
  const isThinned = data.lanes.some(({ bars }) => bars.some(({ evidence }) => evidence.length > lines));
  const leftOut = [...data.leftOut, ...(isThinned ? [`Of each problem's evidence, all but ${lines} lines.`] : [])];
  // Without a `<`, no text can end the element or begin a comment in it.
  return printableJson({ ...data, lanes, leftOut }, characters).replaceAll('<', String.raw`\u003c`);
}

function bothEnds(evidence: Quote[], most: number): Quote[] {
  const left = evidence.length - most;
  if (left <= 0) return evidence;
  return evidence.toSpliced(most / 2, left, { text: `[${left} more left out, to keep the report small]` });
}

/** JSON, gzipped, in base64. */
export const packed = (records: Records): string => gzipSync(printableJson(records, Infinity)).toString('base64');

const isPlain = (text: string): boolean => !/[^ -~\n]/.test(text);

function printableJson(data: unknown, characters: number): string {
  const shown = (_: string, value: unknown) =>
    typeof value === 'string' ? shortened(isPlain(value) ? value : printable(value), characters) : value;
  // The keys of a custom resource are anybody's text too.
  return JSON.stringify(data, shown).replaceAll(/\p{Cf}/gu, '');
}
