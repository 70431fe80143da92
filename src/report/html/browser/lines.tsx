import { Fragment, type ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { useJob } from './job.ts';

interface Props {
  label: string;
  lines: { label: string; text: string; heading?: string }[];
  /** The index of the line to show first. */
  anchor?: number;
  /** More controls. */
  children?: ComponentChildren;
}

// So many are drawn on each side of the chosen line, and so many more at each click.
const page = 200;

/** Text with a search. Only lines near the chosen one are drawn, so that a long log costs no more than a short one. */
export function Lines({ label, lines, anchor, children }: Props) {
  const { place, adjust } = useJob();
  const { find = '' } = place;
  const pattern = useMemo(() => new RegExp(`(${find.replaceAll(/\W/g, String.raw`\$&`)})`, 'i'), [find]);
  const matches = useMemo(
    () => (find ? lines.flatMap(({ text }, index) => (pattern.test(text) ? index : [])) : []),
    [lines, pattern],
  );
  const [moved, setMoved] = useState({ matches, by: 0 });
  const by = moved.matches === matches ? moved.by : 0;
  const number = ((by % matches.length) + matches.length) % matches.length;
  const current = matches[number] ?? anchor;
  const step = (more: number) => setMoved({ matches, by: by + more });

  const [extended, setExtended] = useState({ current, above: page, below: page });
  const { above, below } = extended.current === current ? extended : { above: page, below: page };
  const [from, to] = [Math.max(0, (current ?? 0) - above), Math.min(lines.length, (current ?? 0) + below)];
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    list.current?.querySelector('.current')?.scrollIntoView({ block: 'center' });
  }, [current, lines]);
  // A page may begin in the middle of one container's lines.
  const headingAt = (index: number) =>
    (index === from ? lines.slice(0, from + 1).findLast(({ heading }) => heading) : lines[index])?.heading;
  return (
    <>
      <div class="find">
        <input
          type="search"
          aria-label={`Search the ${label}`}
          placeholder="Search"
          value={find}
          onInput={({ currentTarget }) => adjust({ find: currentTarget.value })}
          onKeyDown={({ key, shiftKey }) => key === 'Enter' && step(shiftKey ? -1 : 1)}
        />
        <button aria-label="Previous match" disabled={matches.length === 0} onClick={() => step(-1)}>
          ↑
        </button>
        <button aria-label="Next match" disabled={matches.length === 0} onClick={() => step(1)}>
          ↓
        </button>
        <output class="quiet">
          {find && (matches.length > 0 ? `${number + 1} of ${matches.length}` : 'No match')}
        </output>
        {children}
      </div>
      <div ref={list} class="lines" role="group" aria-label={label}>
        {from > 0 && (
          <button class="link" onClick={() => setExtended({ current, above: above + page, below })}>
            Show more of the {from} earlier lines
          </button>
        )}
        {lines.slice(from, to).map(({ label, text }, offset) => (
          <Fragment key={from + offset}>
            {headingAt(from + offset) && <b>{headingAt(from + offset)}</b>}
            <div class={from + offset === current ? 'current' : undefined}>
              <span class="quiet">{label}</span>
              <samp>{find ? text.split(pattern).map((part, at) => (at % 2 ? <mark>{part}</mark> : part)) : text}</samp>
            </div>
          </Fragment>
        ))}
        {to < lines.length && (
          <button class="link" onClick={() => setExtended({ current, above, below: below + page })}>
            Show more of the {lines.length - to} later lines
          </button>
        )}
      </div>
    </>
  );
}
