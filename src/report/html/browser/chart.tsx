import { scaleUtc } from 'd3-scale';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Controls } from './controls.ts';
import { RowView, rowId } from './row.tsx';
import { timeOfDay } from './times.ts';
import { useGestures } from './zoom.ts';

interface Props {
  controls: Controls;
  whyEmpty: string;
}

// In pixels.
const sizes = { longestLabel: 380, betweenTicks: 110, halfTick: 28, drawnBeyondView: 200 };

/** The axis and the rows. Only rows near the view are drawn, so that thousands cost no more than a screenful. */
export function Chart({ controls, whyEmpty }: Props) {
  const { rows, view, row: current, job } = controls;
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

  const shownJumps = useRef(-1);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !current) return;
    const { top, height } = current;
    const { scrollTop, clientHeight } = element;
    const isJump = shownJumps.current !== job.jumps;
    shownJumps.current = job.jumps;
    // The chosen cause's lanes are the first, and are best seen together.
    if (isJump && controls.lit.has(current.branch.key)) element.scrollTop = top + height - clientHeight;
    else if (isJump && (top < scrollTop || top + height > scrollTop + clientHeight))
      element.scrollTop = top - clientHeight / 3;
    else element.scrollTop = Math.min(top, Math.max(scrollTop, top + height - clientHeight));
  }, [current?.branch, job.jumps]);

  // In a narrow window each name stands above its lane.
  const labelWidth = job.isNarrow ? 0 : Math.round(Math.min(sizes.longestLabel, box.width * 0.52));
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
        aria-label="Tests and objects"
        aria-activedescendant={current && rowId(current.branch)}
        tabIndex={0}
        onScroll={measure}
      >
        <div ref={content} class="rows" role="none" style={{ height: `${last ? last.top + last.height : 0}px` }}>
          {ticks.map(({ at, style }) => (
            <i key={at} class="gridline" style={style} />
          ))}
          {drawn.map((row) => (
            <RowView key={row.branch.key} row={row} plot={{ scale, width: plotWidth }} controls={controls} />
          ))}
          {!last && <p class="empty quiet">{whyEmpty}</p>}
        </div>
      </div>
    </div>
  );
}
