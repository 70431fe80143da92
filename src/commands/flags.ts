import { InputError } from '../base/errors.ts';
import { durationHint, parseDuration } from '../base/time.ts';

export function durationFlag(flag: string, value: string): number {
  const milliseconds = parseDuration(value);
  if (milliseconds === undefined)
    throw new InputError({ subject: flag, message: `"${value}" is not ${durationHint}.` });
  return milliseconds;
}
