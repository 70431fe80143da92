import type { CoreV1Event } from '@kubernetes/client-node';
import type { Raw } from '../cluster/objects.ts';
import { causeIn } from './helm-causes.ts';
import { servedFluxVersion } from './helmrelease-source.ts';
import { watchedSource } from './watched-source.ts';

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
  locate: async (api, signal) => (await servedFluxVersion(api, signal)) && '/api/v1/events',
  fieldSelector: 'involvedObject.kind=HelmRelease',
  isPlentiful: true,
  digest: releaseEvent,
});

export function releaseEvent(event: Raw<CoreV1Event>): ReleaseEvent {
  const { involvedObject, metadata, reason = '', message, series } = event;
  return {
    name: `${involvedObject.namespace ?? ''}/${involvedObject.name ?? ''}`,
    uid: involvedObject.uid,
    reason,
    count: series?.count ?? event.count ?? 1,
    time: event.lastTimestamp ?? metadata.creationTimestamp,
    remediation: message?.includes('uninstall remediation') || undefined,
    cause: causeIn(reason, message),
  };
}
