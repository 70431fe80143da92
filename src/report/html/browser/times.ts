import { formatDuration } from '../../../base/time.ts';

/** From and to, in milliseconds since the epoch. */
export type Span = readonly [number, number];

/** In UTC, which the page says once. */
export const timeOfDay = (at: number): string => new Date(at).toISOString().slice(11, 19);

export const spanText = (since: number, until: number): string =>
  until - since < 1000
    ? timeOfDay(since)
    : `${timeOfDay(since)} – ${timeOfDay(until)} (${formatDuration(until - since)})`;

/** With milliseconds. */
export const exactTime = (at: number): string => new Date(at).toISOString().slice(11, 23);

/** Such as `+0.25s`. */
export const offsetText = (at: number, origin: number): string =>
  `${at < origin ? '−' : '+'}${(Math.abs(at - origin) / 1000).toFixed(2)}s`;
