import type { Lane } from '../../../base/trace.ts';
import type { Row } from '../rows.ts';
import { endOf, isBar, itemsOf, startOf, type Branch, type Item, type Lit } from '../tree.ts';
import { onLane, type Job } from './job.ts';
import { spanAround, type View } from './zoom.ts';

/** What the lanes, their toolbar and the keys share. */
export interface Controls {
  job: Job;
  rows: Row[];
  lit: Lit;
  view: View;
  /** The chosen row, unless it is hidden, and its chosen bar or mark. */
  row?: Row;
  item?: Item;
  /** Folds it, or unfolds it. */
  fold: (row: Row) => void;
}

/** The index of its bar that belongs to the chosen cause, or else of its first. */
export function firstItemOf({ place }: Job, { lane, items }: Branch): number | undefined {
  const bars = items.filter(isBar);
  const bar = bars.find(({ cause }) => cause !== undefined && cause === place.cause) ?? bars[0];
  return bar && lane?.bars.indexOf(bar);
}

/** Shows a lane's details, or an item's, and the item too if it is out of view. */
export function choose({ job, view }: Controls, branch: Branch, item?: Item, move = job.go): void {
  const index = item && branch.lane ? itemsOf(branch.lane).indexOf(item) : firstItemOf(job, branch);
  move({
    ...onLane(branch.key, index),
    ...(item && {
      tab: undefined,
      ...(endOf(item) < view.span[0] || startOf(item) > view.span[1] ? spanAround(view, startOf(item)) : {}),
    }),
    details: job.place.details ?? 'open',
  });
}

export const zoomAtCursor = ({ view, row, item }: Controls, factor: number): void =>
  view.zoom(factor, row && item && startOf(item));

export function closeDetails({ go }: Job): void {
  go({ details: undefined });
  // The focus would be lost with the pane. The lanes may be behind it until the page is drawn.
  requestAnimationFrame(() => document.querySelector<HTMLElement>('[role=tree]')?.focus());
}

export interface DetailsProps {
  lane: Lane;
  branch: Branch;
  controls: Controls;
}
