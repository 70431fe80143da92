import { scaleUtc } from 'd3-scale';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Branch } from '../tree.ts';
import type { Controls } from './keys.ts';
import type { Roles } from './roles.ts';
import { RowView, rowId } from './row.tsx';
import { timeOfDay } from './times.ts';
import { useGestures } from './zoom.ts';

interface Props {
  controls: Controls;
  roles: Roles;
  folded: ReadonlySet<Branch>;
  endedAt: number;
  whyEmpty: string;
  onKey: (event: KeyboardEvent) => void;
}

// In pixels.
const sizes = { longestLabel: 380, betweenTicks: 110, halfTick: 28, drawnBeyondView: 200 };

/** The axis and the rows. Only rows near the view are drawn, so that thousands cost no more than a screenful. */
export function Chart({ controls, roles, folded, endedAt, whyEmpty, onKey }: Props) {
  const { rows, view, cursor } = controls;
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const [box, setBox] = useState({ width: 0, height: 0, top: 0 });
  const measure = () => {
    const { clientWidth = 0, clientHeight = 0, scrollTop = 0 } = scroller.current ?? {};
    setBox({ width: clientWidth, height: clientHeight, top: scrollTop });
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (scroller.current) observer.observe(scroller.current);
    measure();
    return () => observer.disconnect();
  }, []);

  const current = rows.find(({ branch }) => branch === cursor?.branch);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !current) return;
    const { top, height } = current;
    const { scrollTop, clientHeight } = element;
    // Victims mostly follow their cause, so it is put near the top.
    if (cursor?.scrollsUp) element.scrollTop = top - clientHeight / 3;
    else element.scrollTop = Math.min(top, Math.max(scrollTop, top + height - clientHeight));
  }, [cursor]);

  const labelWidth = Math.round(Math.min(sizes.longestLabel, box.width * 0.4));
  const plotWidth = box.width - labelWidth;
  useGestures(content, view, labelWidth, box.width);
  const scale = scaleUtc(view.span, [0, plotWidth]);
  const ticks = scale
    .ticks(Math.min(plotWidth / sizes.betweenTicks, (view.span[1] - view.span[0]) / 1000))
    .filter((tick) => scale(tick) > sizes.halfTick && scale(tick) < plotWidth - sizes.halfTick)
    .map((tick) => ({ at: tick.getTime(), style: { left: `${labelWidth + scale(tick)}px` } }));
  const last = rows.at(-1);
  const [above, below] = [box.top - sizes.drawnBeyondView, box.top + box.height + sizes.drawnBeyondView];
  const drawn = rows.filter((row) => row === current || (row.top + row.height > above && row.top < below));

  return (
    <div class="chart" style={{ '--label-width': `${labelWidth}px` }}>
      <div class="axis" aria-hidden="true">
        {ticks.map(({ at, style }) => (
          <time key={at} style={style}>
            {timeOfDay(at)}
          </time>
        ))}
      </div>
      <div
        ref={scroller}
        class="scroller"
        role="tree"
        aria-label="Objects"
        aria-activedescendant={current && rowId(current.branch)}
        tabIndex={0}
        onScroll={measure}
        onKeyDown={onKey}
      >
        <div ref={content} class="rows" role="none" style={{ height: `${last ? last.top + last.height : 0}px` }}>
          {ticks.map(({ at, style }) => (
            <i key={at} class="gridline" style={style} />
          ))}
          {drawn.map((row) => (
            <RowView
              key={row.branch.id}
              row={row}
              isFolded={folded.has(row.branch)}
              plot={{ scale, width: plotWidth, endedAt }}
              controls={controls}
              roles={roles}
            />
          ))}
          {!last && <p class="empty quiet">{whyEmpty}</p>}
        </div>
      </div>
    </div>
  );
}
