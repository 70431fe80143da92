/** In UTC, like the timestamps of a job's log. */
export const clockTime = (at: number): string => `${new Date(at).toISOString().slice(11, 19)} UTC`;
