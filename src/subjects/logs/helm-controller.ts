import { causeIn } from '../flux/failure-phrases.ts';
import type { Statement } from './statements.ts';

/** `pod` is `namespace/name`. A shard, or a chart's release name, adds to either end of the name. */
export const isHelmController = (pod: string): boolean => /\/.*helm-controller/.test(pod);

/** Its lines can quote Helm values, so a failure only chooses a fixed phrase, and the rest is dropped. */
export function asFixedPhrase({ at, level, isFailure, name, text }: Statement): Statement | undefined {
  if (!isFailure) return undefined;
  return { at, level, isFailure, name, text: causeIn('Failed', text) ?? 'an error whose text may quote Helm values' };
}
