const unitMilliseconds: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const part = /(\d+(?:\.\d+)?|\.\d+)(ms|h|m|s)/g;

// Node's timers overflow a little later, and then fire at once.
const longest = 24 * 24 * 3_600_000;

export const durationPattern = new RegExp(`^(?:0|(?:${part.source})+)$`);
export const durationHint = 'a duration of up to 576h with a unit, such as 500ms, 30s, 2m or 1h30m';

/** Milliseconds for a Go duration such as `1m30s`, or undefined if the text is not one. */
export function parseDuration(text: string): number | undefined {
  if (!durationPattern.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(part)) total += Number(amount) * (unitMilliseconds[unit] ?? 0);
  return total <= longest ? Math.round(total) : undefined;
}

export function formatDuration(milliseconds: number): string {
  const tenths = Math.round(milliseconds / 100);
  if (tenths === 0 && milliseconds >= 1) return `${Math.round(milliseconds)}ms`;
  if (tenths < 600) return `${tenths / 10}s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}m${seconds % 60 === 0 ? '' : `${seconds % 60}s`}`;
}

/** In UTC, like the timestamps of a job's log. */
export const clockTime = (at: number): string => `${new Date(at).toISOString().slice(11, 19)} UTC`;
