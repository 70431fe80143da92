import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Lane, Spot } from '../../../base/trace.ts';
import type { Place } from '../address.ts';
import type { PageData } from '../page-data.ts';
import type { Navigation } from './navigation.ts';
import type { Unpacked } from './records.ts';
import { spanAround, viewOf } from './zoom.ts';

/** What every part of the page reads. */
export interface Job extends Navigation {
  data: PageData;
  lanes: ReadonlyMap<string, Lane>;
  /** Or why they are not there. */
  records: Unpacked | string;
  /** The window is too narrow for two things side by side. */
  isNarrow: boolean;
}

export const JobContext = createContext<Job | undefined>(undefined);

export const useJob = (): Job => useContext(JobContext) as Job;

/** Chooses a lane, and forgets what was chosen within the one before. */
export const onLane = (lane?: string, item?: number): Place => ({ lane, item, at: undefined, find: undefined });

/** Chooses a lane or a bar from elsewhere. The filter stays, but spares it, and the zoom moves only if it must. */
export function toSpot({ data, lanes, place }: Job, spot?: Spot): Place {
  const bar = spot?.bar === undefined ? undefined : lanes.get(spot.key)?.bars[spot.bar];
  return {
    ...onLane(spot?.key, spot?.bar),
    ...(bar && spanAround(viewOf(data, place), bar.since)),
    tab: undefined,
    strict: undefined,
  };
}

export const toCause = (job: Job, cause: number): Place => ({ ...toSpot(job, job.data.causes[cause]?.spot), cause });
