import type { Event } from '../kube/events.ts';
import type { KubeObject } from '../kube/objects.ts';

// The server keeps one set of Events, and serves it in the core group and as events.k8s.io. Only the first is recorded.

const newNames: Record<string, string> = {
  involvedObject: 'regarding',
  message: 'note',
  reportingComponent: 'reportingController',
  source: 'deprecatedSource',
  firstTimestamp: 'deprecatedFirstTimestamp',
  lastTimestamp: 'deprecatedLastTimestamp',
  count: 'deprecatedCount',
};

const oldNames = Object.fromEntries(Object.entries(newNames).map(([old, name]) => [name, old]));

const renamed = (object: object, names: Record<string, string>) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [names[key] ?? key, value as unknown]));

export const asNewEvent = (event: KubeObject): KubeObject => ({
  ...renamed(event, newNames),
  metadata: event.metadata,
  apiVersion: 'events.k8s.io/v1',
});

/** Of an Event of either group. */
export const asCoreEvent = (event: object): Event => renamed(event, oldNames) as unknown as Event;
