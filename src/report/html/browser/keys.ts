import type { Cause } from '../../../base/cause.ts';
import type { Row } from '../rows.ts';
import { isBar, startOf, type Branch, type Item } from '../tree.ts';
import { overlap } from './roles.ts';
import type { View } from './zoom.ts';

/** The row that the keys act on, and its chosen bar or mark. */
export interface Cursor {
  branch: Branch;
  item?: Item;
  /** Its details are shown. */
  isOpen: boolean;
  /** The row is brought near the top, and not only into view. */
  scrollsUp?: boolean;
}

export interface Controls {
  rows: Row[];
  view: View;
  cursor: Cursor | undefined;
  setCursor: (cursor: Cursor) => void;
  /** Folds it, or unfolds it. */
  fold: (branch: Branch) => void;
}

export function cursorOn(branch: Branch, isOpen: boolean, during?: Cause): Cursor {
  const bars = branch.items.filter(isBar);
  const meanwhile = bars.filter((bar) => during && overlap(bar, during));
  const item = meanwhile.find(({ reason }) => reason === during?.reason) ?? meanwhile[0] ?? bars[0] ?? branch.items[0];
  return { branch, item, isOpen };
}

/** Shows an item's details, and the item too if it is out of view. */
export function choose({ view, setCursor }: Controls, branch: Branch, item: Item): void {
  setCursor({ branch, item, isOpen: true });
  const [from, to] = view.span;
  const start = startOf(item);
  if (start > to || (isBar(item) ? item.until : start) < from) view.pan((start - from) / (to - from) - 0.5);
}

export const zoomAtCursor = ({ view, cursor }: Controls, factor: number): void =>
  view.zoom(factor, cursor?.item && startOf(cursor.item));

export function onChartKey(event: KeyboardEvent, controls: Controls): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { rows, view, cursor, setCursor, fold } = controls;
  const index = rows.findIndex(({ branch }) => branch === cursor?.branch);
  const row = rows[index];
  const goTo = (index: number) => {
    const next = rows[Math.min(Math.max(index, 0), rows.length - 1)];
    if (next) setCursor(cursorOn(next.branch, cursor?.isOpen ?? false));
  };
  const stepAlong = (step: number) => {
    if (!row) return;
    const { items } = row.branch;
    const item = cursor?.item && (items[items.indexOf(cursor.item) + step] ?? cursor.item);
    if (item) choose(controls, row.branch, item);
  };
  const toggle = () => row?.canFold && fold(row.branch);
  const actions: Partial<Record<string, () => unknown>> = {
    ArrowDown: () => goTo(index + 1),
    ArrowUp: () => goTo(index - 1),
    PageDown: () => goTo(index + 10),
    PageUp: () => goTo(index - 10),
    Home: () => goTo(0),
    End: () => goTo(rows.length),
    ArrowLeft: () => (event.shiftKey ? view.pan(-0.2) : stepAlong(-1)),
    ArrowRight: () => (event.shiftKey ? view.pan(0.2) : stepAlong(1)),
    Enter: () => (cursor && row?.branch.lane ? setCursor({ ...cursor, isOpen: true }) : toggle()),
    ' ': toggle,
    Escape: () => cursor && setCursor({ ...cursor, isOpen: false }),
    '+': () => zoomAtCursor(controls, 2),
    '=': () => zoomAtCursor(controls, 2),
    '-': () => zoomAtCursor(controls, 0.5),
    '0': () => view.show(view.whole),
  };
  const action = actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}
