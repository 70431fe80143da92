import type { Explanation, Timeline } from '../../base/cause.ts';

/** What the report's file holds for its script. */
export interface PageData {
  title: string;
  explanation: Explanation;
  timeline: Timeline;
}
