import { versionOf, type Event } from '../kube/events.ts';
import { fixedPhrase, quotesValues } from '../kube/flux-phrases.ts';
import type { KubeObject } from '../kube/objects.ts';
import { isPodReady } from '../kube/pods.ts';
import { conditionText, type Readiness } from '../readiness/verdict.ts';

/** Puts a verdict into words that may be shown, once they have been filtered. */
export function reasonsFrom(warnings: Event[], mayQuote: boolean): (object: KubeObject, verdict: Readiness) => string {
  const latest = new Map(
    warnings.toSorted((a, b) => versionOf(a) - versionOf(b)).map((event) => [event.involvedObject.uid, event]),
  );
  return (object, { why = '', conditions: [condition] = [] }) => {
    const isFlux = quotesValues(object.apiVersion);
    // The server's refusal of a pod repeats parts of its spec.
    if (condition && (isFlux || (!mayQuote && condition.type === 'ReplicaFailure'))) {
      const headline = why.slice(0, -conditionText(condition).length);
      return headline + conditionText({ ...condition, message: isFlux ? fixedPhrase(condition.message) : undefined });
    }
    const isTold = Boolean(condition) || isFlux || (object.kind === 'Pod' && isPodReady(object));
    const { reason, message = '' } = (isTold ? undefined : latest.get(object.metadata.uid)) ?? {};
    if (!reason || why.includes(message)) return why;
    return `${why} (last warning: ${reason}${mayQuote ? `: ${message}` : ''})`;
  };
}
