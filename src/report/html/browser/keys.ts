import { useLayoutEffect, useRef } from 'preact/hooks';
import { choose, closeDetails, firstItemOf, zoomAtCursor, type Controls } from './controls.ts';
import { onLane } from './job.ts';

/** The keys work wherever the focus is, unless what has it needs them. */
export function useKeys(controls: Controls): void {
  const latest = useRef(controls);
  latest.current = controls;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const action = isTaken(event) ? undefined : actionsOf(latest.current, event)[event.key];
      if (!action) return;
      event.preventDefault();
      action();
    };
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  }, []);
}

function isTaken({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  if (ctrlKey || metaKey || altKey) return true;
  const isIn = (selector: string) => target instanceof Element && target.closest(selector) !== null;
  // It first empties a search field.
  if (key === 'Escape') return target instanceof HTMLInputElement && target.type === 'search' && target.value !== '';
  if (isIn('[type=search], select')) return true;
  if (key === 'Enter' || key === ' ') return isIn('a, button, summary, input, aside');
  if (isIn('[type=radio], [type=range]')) return /^(Arrow|Page|Home|End)/.test(key);
  // These scroll the details.
  return isIn('aside') && /^(ArrowUp|ArrowDown|Page|Home|End)/.test(key);
}

function actionsOf(controls: Controls, { shiftKey }: KeyboardEvent): Partial<Record<string, () => unknown>> {
  const { job, rows, row, item, view, fold } = controls;
  const index = row ? rows.indexOf(row) : -1;
  const find = (selector: string) => document.querySelector<HTMLElement>(selector);
  const goTo = (index: number) => {
    const { branch } = rows[Math.min(Math.max(index, 0), rows.length - 1)] ?? {};
    if (branch) job.adjust(onLane(branch.key, firstItemOf(job, branch)));
    find('[role=tree]')?.focus();
  };
  const stepAlong = (step: number) => {
    const items = row?.branch.items ?? [];
    const next = item ? (items[items.indexOf(item) + step] ?? item) : items[0];
    if (row && next) choose(controls, row.branch, next, job.place.details ? job.adjust : job.go);
  };
  const toggle = () => row?.canFold && fold(row);
  const open = () => (job.place.details ? find('aside')?.focus() : job.go({ details: 'open' }));
  const tab = (number: number) => () => find(`aside nav a:nth-child(${number})`)?.click();
  return {
    ArrowDown: () => goTo(index + 1),
    ArrowUp: () => goTo(index - 1),
    PageDown: () => goTo(index + 10),
    PageUp: () => goTo(index - 10),
    Home: () => goTo(0),
    End: () => goTo(rows.length),
    ArrowLeft: () => (shiftKey ? view.pan(-0.2) : stepAlong(-1)),
    ArrowRight: () => (shiftKey ? view.pan(0.2) : stepAlong(1)),
    Enter: () => (row?.branch.lane ? open() : toggle()),
    ' ': toggle,
    Escape: () => job.place.details && closeDetails(job),
    '+': () => zoomAtCursor(controls, 2),
    '=': () => zoomAtCursor(controls, 2),
    '-': () => zoomAtCursor(controls, 0.5),
    '0': () => view.show(view.whole),
    '/': () => (find('aside [type=search]') ?? find('.toolbar [type=search]'))?.focus(),
    ...Object.fromEntries([1, 2, 3, 4].map((number) => [number, tab(number)])),
  };
}
