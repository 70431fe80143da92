import type { Sighting } from './sighting.ts';

export interface Stretch {
  start: number;
  end: number;
}

/** Tools round their times to the second, and write a report a moment after its last test. */
export const slack = 2000;

const quarterHour = 15 * 60_000;

/** A time with no zone, as if it were in UTC: ISO 8601, or Ginkgo's `12/31/26 14:03:00.7`. */
export const wallClock = (text: string): number =>
  Date.parse(`${text.replace(/^(\d\d)\/(\d\d)\/(\d\d) /, '20$3-$1-$2T').replace(' ', 'T')}Z`);

/**
 * How far ahead of UTC the clock was that showed `wall` at some time of the stretch, if any clock could have. A tool in a
 * container has another zone than we have; that shows where `wall`, and `lasted` more, is in the stretch's last minute.
 */
export function zoneOf(wall: number, { start, end }: Stretch, lasted = 0): number | undefined {
  const ahead = wall + lasted - end;
  const nearest = Math.round(ahead / quarterHour) * quarterHour;
  const isTelling = ahead - nearest < slack && nearest - ahead < 60_000 && Math.abs(nearest) <= 56 * quarterHour;
  return [-new Date(end).getTimezoneOffset() * 60_000, ...(isTelling ? [nearest] : []), 0].find(
    (zone) => wall - zone >= start - slack && wall - zone <= end + slack,
  );
}

/** For a time that is known to be of the stretch. */
export const momentOf = (wall: number, stretch: Stretch): number =>
  wall - (zoneOf(wall, stretch) ?? Math.ceil((wall - stretch.end - slack) / quarterHour) * quarterHour);

/**
 * Gives tests of which only the durations are known the part of the stretch in which each must have run. Those that ran
 * in order leave room for the ones before and after them. Parallel ones, which together take longer than their suite
 * `lasted`, could have been anywhere.
 */
export function layOut(tests: Sighting[], { start, end }: Stretch, areInOrder: boolean, lasted = end - start): void {
  const total = tests.reduce((sum, { duration }) => sum + duration, 0);
  // Go rounds each duration to 10 ms.
  const rounding = 10 * tests.length;
  const isSerial = areInOrder && total <= Math.min(lasted, end - start) + rounding;
  const spare = end - start - total + rounding;
  let before = 0;
  for (const test of tests) {
    const { duration, failedAt } = test;
    test.timing = 'inferred';
    test.start = isSerial ? Math.min(start + before, end - duration) : start;
    test.end = isSerial ? Math.min(test.start + duration + spare, end) : end;
    before += duration;
    if (failedAt === undefined) continue;
    test.start = Math.min(failedAt, Math.max(test.start, failedAt - duration));
    test.end = Math.max(failedAt, Math.min(test.end, failedAt + duration));
  }
}

/** From seconds, as reports write them. */
export const millisecondsOf = (seconds: string | number | undefined): number => {
  const value = Number(
    String(seconds)
      .replaceAll(/,(?=.*\.)/g, '')
      .replace(',', '.'),
  );
  return Number.isFinite(value) && value > 0 ? Math.round(value * 1000) : 0;
};
