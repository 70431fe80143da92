import { countOf, eventsPath, lastTimeOf, type Event } from '../../kube/events.ts';
import { watchedSource } from '../../recording/watched-source.ts';
import { causeIn } from '../../kube/flux-phrases.ts';
import { servedFluxVersion } from './helmrelease-source.ts';

/** An Event about a HelmRelease, without its message, which may quote values. */
export interface ReleaseEvent {
  /** The release's `namespace/name`. */
  name: string;
  uid?: string;
  reason: string;
  count: number;
  /** When it last happened, by the controller's clock. */
  time?: string;
  /** Only the message tells an uninstall that remedies a failure from any other. */
  remediation?: boolean;
  cause?: string;
}

export const releaseEvents = watchedSource({
  name: 'helmrelease-events',
  locate: async (api, signal) => (await servedFluxVersion(api, signal)) && eventsPath,
  fieldSelector: 'involvedObject.kind=HelmRelease',
  isPlentiful: true,
  digest: releaseEvent,
});

export function releaseEvent(event: Event): ReleaseEvent {
  const { involvedObject, reason = '', message } = event;
  return {
    name: `${involvedObject.namespace ?? ''}/${involvedObject.name ?? ''}`,
    uid: involvedObject.uid,
    reason,
    count: countOf(event),
    time: lastTimeOf(event),
    remediation: message?.includes('uninstall remediation') || undefined,
    cause: causeIn(reason, message),
  };
}
