// Which branches of the tree are shown, and where. It runs in the browser, and needs nothing of it.
import type { Lane } from '../../base/cause.ts';
import { wasHealthy, type Branch } from './tree.ts';

export interface Filter {
  /** Words, all of which a lane must have somewhere. */
  text: string;
  hidesHealthy: boolean;
  /** Subjects that are shown even if they were healthy. */
  lit: ReadonlySet<string>;
}

export interface Row {
  branch: Branch;
  depth: number;
  /** How many lanes pass the filter, of it and all below it. */
  matches: number;
  canFold: boolean;
  top: number;
  height: number;
}

/** In pixels. */
export const heights = { group: 30, track: 24, marks: 12 };

/** What passes the filter, with its owners. */
export function rowsOf(groups: Branch[], filter: Filter, folded: ReadonlySet<Branch>): Row[] {
  const words = filter.text.toLowerCase().split(/\s+/).filter(Boolean);
  const passes = (lane: Lane) =>
    (!filter.hidesHealthy || !wasHealthy(lane) || filter.lit.has(lane.subject)) &&
    words.every((word) => textOf(lane).includes(word));

  function visit(branch: Branch, depth: number): Omit<Row, 'top'>[] {
    const below = branch.children.map((child) => visit(child, depth + 1));
    const own = branch.lane && passes(branch.lane) ? 1 : 0;
    const matches = below.reduce((sum, [first]) => sum + (first?.matches ?? 0), own);
    if (matches === 0) return [];
    const row = { branch, depth, matches, canFold: matches > own, height: heightOf(branch) };
    return folded.has(branch) ? [row] : [row, ...below.flat()];
  }

  let bottom = 0;
  return groups
    .flatMap((group) => visit(group, 0))
    .map((row) => {
      bottom += row.height;
      return { ...row, top: bottom - row.height };
    });
}

/** Marks get a line of their own below bars, whose text they would hide. */
function heightOf({ lane, tracks }: Branch): number {
  if (!lane) return heights.group;
  if (tracks.length === 0) return heights.track;
  return tracks.length * heights.track + (lane.marks.length > 0 ? heights.marks : 0);
}

const texts = new WeakMap<Lane, string>();

function textOf(lane: Lane): string {
  const known = texts.get(lane);
  if (known !== undefined) return known;
  const text = [
    lane.subject,
    ...lane.bars.flatMap(({ reason, message, evidence }) => [reason, message, ...evidence.map(({ text }) => text)]),
    ...lane.marks.flatMap(({ kind, text }) => [kind, text]),
  ]
    .join('\n')
    .toLowerCase();
  texts.set(lane, text);
  return text;
}
