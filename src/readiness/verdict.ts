import type { Condition } from '../kube/objects.ts';

/** `why` reads on from "it". It quotes the cluster in full, so filter it before clipping it. */
export type Readiness =
  /** With a `why`, it is ready only because it has nothing to run. */
  | { is: 'ready'; why?: string; conditions?: undefined }
  /** `failed` is for good: no controller will try again. `conditions` are those that say so, the most specific first. */
  | { is: 'not-yet' | 'failed' | 'unknown'; why: string; conditions?: Condition[] };

export const ready: Readiness = { is: 'ready' };

const verdict =
  (is: 'not-yet' | 'failed') =>
  (headline: string, conditions: Condition[] = []): Readiness => ({
    is,
    why: conditions[0] ? `${headline}: ${conditionText(conditions[0])}` : headline,
    conditions,
  });

export const notYet = verdict('not-yet');
export const failed = verdict('failed');
export const cannotTell = (why: string): Readiness => ({ is: 'unknown', why });

export const conditionText = ({ type, status, reason, message }: Condition): string =>
  `${type}=${status}${reason ? ` (${reason})` : ''}${message ? `: ${message}` : ''}`;
