import { formatDuration } from '../../../base/time.ts';

/** From and to, in milliseconds since the epoch. */
export type Span = readonly [number, number];

/** In UTC, which the page says once. */
export const timeOfDay = (at: number): string => new Date(at).toISOString().slice(11, 19);

export const spanText = (since: number, until: number): string =>
  until - since < 1000
    ? timeOfDay(since)
    : `${timeOfDay(since)} – ${timeOfDay(until)} (${formatDuration(until - since)})`;
