import { scaleUtc, type ScaleTime } from 'd3-scale';
import { select } from 'd3-selection';
import { zoom, zoomIdentity, type D3ZoomEvent } from 'd3-zoom';
import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import type { Place } from '../address.ts';
import type { PageData } from '../page-data.ts';
import type { Span } from './times.ts';

export type Scale = ScaleTime<number, number>;

/** The span of time that is in view. */
export interface View {
  span: Span;
  whole: Span;
  /** Moves or cuts the span as far as is needed to keep it within the whole. */
  show: (span: Span) => void;
  /** By a factor, keeping a time in its place: by default the middle. */
  zoom: (factor: number, around?: number) => void;
  /** By a share of what is in view. */
  pan: (share: number) => void;
}

const shortestSpan = 2000;

type Spans = Pick<View, 'span' | 'whole'>;

function within(whole: Span, [from, to]: Span): Span {
  const length = Math.min(Math.max(to - from, shortestSpan), whole[1] - whole[0]);
  const start = Math.min(Math.max((from + to - length) / 2, whole[0]), whole[1] - length);
  return [Math.round(start), Math.round(start + length)];
}

export function viewOf({ startedAt, endedAt }: PageData, { from, to }: Place): Spans {
  const length = Math.max(endedAt - startedAt, shortestSpan);
  // A margin keeps the first and the last mark whole.
  const whole: Span = [Math.floor(startedAt - length / 100), Math.ceil(startedAt + length + length / 100)];
  return { whole, span: within(whole, [from ?? whole[0], to ?? whole[1]]) };
}

function showing(whole: Span, wanted: Span): Place {
  const [from, to] = within(whole, wanted);
  return from === whole[0] && to === whole[1] ? { from: undefined, to: undefined } : { from, to };
}

/** Pans to a moment that is out of view. */
export const spanAround = ({ whole, span: [from, to] }: Spans, at: number): Place =>
  at >= from && at <= to ? {} : showing(whole, [at - (to - from) / 4, at + (3 * (to - from)) / 4]);

export function movable({ span, whole }: Spans, adjust: (change: Place) => void): View {
  const [from, to] = span;
  const show = (wanted: Span) => adjust(showing(whole, wanted));
  return {
    span,
    whole,
    show,
    zoom(factor, around) {
      const fixed = around !== undefined && around >= from && around <= to ? around : (from + to) / 2;
      show([fixed - (fixed - from) / factor, fixed + (to - fixed) / factor]);
    },
    pan: (share) => show([from + (to - from) * share, to + (to - from) * share]),
  };
}

/** Lets a drag on the element pan, and a pinch or Ctrl with the wheel zoom. The plot is between `left` and `right`. */
export function useGestures(target: RefObject<HTMLElement | null>, view: View, left: number, right: number): void {
  const behaviour = useMemo(() => zoom<HTMLElement, unknown>().filter(isGesture).wheelDelta(wheelDelta), []);
  useLayoutEffect(() => {
    if (!target.current || right <= left) return;
    const { whole, span } = view;
    const unzoomed = scaleUtc(whole, [left, right]);
    const plot: [[number, number], [number, number]] = [
      [left, 0],
      [right, 0],
    ];
    behaviour
      .extent(plot)
      .translateExtent(plot)
      .scaleExtent([1, (whole[1] - whole[0]) / shortestSpan])
      .on('zoom', ({ transform }: D3ZoomEvent<HTMLElement, unknown>) => {
        const timeAt = (x: number) => unzoomed.invert(transform.invertX(x)).getTime();
        view.show([timeAt(left), timeAt(right)]);
      });
    // Keys, buttons and resizing change the view too. A gesture starts from the transform that D3 keeps on the element.
    const factor = (whole[1] - whole[0]) / (span[1] - span[0]);
    select(target.current)
      .property('__zoom', zoomIdentity.translate(left - factor * unzoomed(span[0]), 0).scale(factor))
      .call(behaviour)
      .on('dblclick.zoom', null);
  });
}

// The plain wheel and one finger scroll through the lanes.
function isGesture(event: MouseEvent | TouchEvent): boolean {
  if ('touches' in event) return event.touches.length > 1;
  return event.type === 'wheel' ? event.ctrlKey || event.metaKey : event.button === 0;
}

// A pinch comes as many small turns of the wheel, and a mouse's notch as one large one.
const wheelDelta = ({ deltaY }: WheelEvent): number => -Math.max(-0.5, Math.min(0.5, deltaY / 50));
