import type { CoreV1Event } from '@kubernetes/client-node';
import type { Api } from './api.ts';
import { pathOf, type ObjectRef } from './object-ref.ts';
import type { KubeObject, Raw } from './objects.ts';
import { kubeletUid } from './pods.ts';

export type Event = Raw<CoreV1Event>;

export const eventsPath = '/api/v1/events';

/** Versions order events exactly, where their times have whole seconds and come from other clocks. */
export const readEventsVersion = async (api: Api, signal: AbortSignal): Promise<string> =>
  (await api.get<{ metadata: { resourceVersion: string } }>(eventsPath, { signal, query: { limit: 1 } })).metadata
    .resourceVersion;

export const versionOf = ({ metadata }: Event): number => Number(metadata.resourceVersion);

/** The events about an object, wherever they are kept; or all those of a namespace, or of the cluster. The oldest comes first. */
export async function readEvents(
  api: Api,
  about: ObjectRef | string | undefined,
  signal: AbortSignal,
): Promise<Event[]> {
  const { items } = await (typeof about === 'string'
    ? api.list<Event>(`/api/v1/namespaces/${about}/events`, { signal })
    : api.list<Event>(eventsPath, { signal, query: { fieldSelector: about && involving(about) } }));
  return items.sort((a, b) => versionOf(a) - versionOf(b));
}

/** Events outlive their object, and another may take its name. The kubelet gives a node's name as its uid. */
export const isAbout = ({ involvedObject: { uid } }: Event, object: KubeObject): boolean =>
  !uid || [object.metadata.uid, kubeletUid(object), object.metadata.name].includes(uid);

/** The events of the object that has the name now: none, if there is no such object. */
export async function readOwnEvents(api: Api, ref: ObjectRef, signal: AbortSignal): Promise<Event[]> {
  const [object, events] = await Promise.all([
    api.find<KubeObject>(pathOf(ref), { signal }),
    readEvents(api, ref, signal),
  ]);
  return object ? events.filter((event) => isAbout(event, object)) : [];
}

// The older API has a count and two times; the newer has a series.
export const countOf = ({ series, count }: Event): number => series?.count ?? count ?? 1;

export const lastTimeOf = ({ series, lastTimestamp, eventTime, metadata }: Event): string | undefined =>
  series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp;

export function describeEvent(event: Event): string {
  const { type, reason, message = '' } = event;
  return `${type} ${reason}${countOf(event) > 1 ? ` (${countOf(event)} times)` : ''}: ${message.trim()}`;
}

const involving = ({ resource, namespace, name }: ObjectRef): string =>
  `involvedObject.kind=${resource.kind},involvedObject.name=${name}${namespace ? `,involvedObject.namespace=${namespace}` : ''}`;
