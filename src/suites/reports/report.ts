import type { Sighting } from '../sighting.ts';
import type { Stretch } from '../times.ts';

export interface Report {
  tests: Sighting[];
  /** It ends early, so there may have been more tests. */
  isCutShort: boolean;
}

export interface Circumstances {
  /** From the start of the recording until the file was written, or the recording ended. */
  possible: Stretch;
  /** The stretch ends when the file was written, and not when a copy of it was. */
  isOriginal: boolean;
}

export type ReportReader = (text: string, circumstances: Circumstances) => Report;
