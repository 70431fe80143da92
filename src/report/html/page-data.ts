import type { Overview } from '../../base/trace.ts';

/** What the report's file holds for its script, beside the packed records. */
export interface PageData extends Overview {
  title: string;
}
