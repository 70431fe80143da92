import { causeIn, isQuotingController } from '../../kube/flux-phrases.ts';
import type { Statement } from './statements.ts';

/** `pod` is `namespace/name`. kustomize-controller counts too, since it applies HelmReleases. */
export const isHelmController = (pod: string): boolean => isQuotingController(pod.slice(pod.indexOf('/')));

/** Its lines can quote Helm values, so a failure only chooses a fixed phrase, and the rest is dropped. */
export function asFixedPhrase({ at, level, isFailure, name, text }: Statement): Statement | undefined {
  if (!isFailure) return undefined;
  return { at, level, isFailure, name, text: causeIn('Failed', text) ?? 'an error whose text may quote Helm values' };
}
