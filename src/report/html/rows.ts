// Which branches of the tree are shown, and where. It runs in the browser, and needs nothing of it.
import type { Lane } from '../../base/trace.ts';
import { groupOf, titleOf, wasHealthy, type Branch } from './tree.ts';

export interface Filter {
  /** Words, all of which a lane must have somewhere. */
  text: string;
  /** The name of a group, or empty for all. */
  namespace: string;
  hidesHealthy: boolean;
  /** The keys of the chosen lanes, which are shown even if they were healthy. */
  chosen: ReadonlySet<string>;
  /** The words and the namespace apply to those too. */
  isStrict: boolean;
}

export interface Row {
  branch: Branch;
  depth: number;
  /** How many lanes pass the filter, of it and all below it. */
  matches: number;
  canFold: boolean;
  isFolded: boolean;
  top: number;
  height: number;
}

/** In pixels. `label` is added where the name stands above the lane. */
export const heights = { group: 30, track: 24, marks: 12, label: 22 };

/** What passes the filter, with its owners. `folds` has what the reader has folded or unfolded, by key. */
export function rowsOf(
  groups: Branch[],
  filter: Filter,
  folds: ReadonlyMap<string, boolean>,
  isStacked = false,
): Row[] {
  const words = filter.text.toLowerCase().split(/\s+/).filter(Boolean);
  const isAsked = words.length > 0 || filter.namespace !== '';
  const fits = (lane: Lane) =>
    (!filter.namespace || groupOf(lane) === filter.namespace) && words.every((word) => textOf(lane).includes(word));
  const passes = (lane: Lane) =>
    filter.chosen.has(lane.key)
      ? !filter.isStrict || fits(lane)
      : (!filter.hidesHealthy || !wasHealthy(lane)) && (isAsked || !lane.isClusterOwn) && fits(lane);

  function visit(branch: Branch, depth: number): Omit<Row, 'top'>[] {
    const below = branch.children.map((child) => visit(child, depth + 1));
    const own = branch.lane && passes(branch.lane) ? 1 : 0;
    const matches = below.reduce((sum, [first]) => sum + (first?.matches ?? 0), own);
    if (matches === 0) return [];
    const isFolded = folds.get(branch.key) ?? (Boolean(branch.startsFolded) && words.length === 0);
    const row = { branch, depth, matches, canFold: matches > own, isFolded, height: heightOf(branch, isStacked) };
    return isFolded ? [row] : [row, ...below.flat()];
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
export const plotHeightOf = ({ lane, tracks }: Branch): number =>
  tracks.length === 0 ? heights.track : tracks.length * heights.track + (lane?.marks.length ? heights.marks : 0);

const heightOf = (branch: Branch, isStacked: boolean): number =>
  branch.lane ? plotHeightOf(branch) + (isStacked ? heights.label : 0) : heights.group;

const texts = new WeakMap<Lane, string>();

function textOf(lane: Lane): string {
  const known = texts.get(lane);
  if (known !== undefined) return known;
  const text = [
    titleOf(lane),
    ...lane.bars.flatMap(({ reason, message, evidence }) => [reason, message, ...evidence.map(({ text }) => text)]),
    ...lane.marks.flatMap(({ kind, text }) => [kind, text]),
  ]
    .join('\n')
    .toLowerCase();
  texts.set(lane, text);
  return text;
}
