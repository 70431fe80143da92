import type { CoreV1Event } from '@kubernetes/client-node';
import type { Api } from '../cluster/api.ts';
import type { Raw } from '../cluster/objects.ts';
import type { ObjectRef } from './object-ref.ts';

export type Event = Raw<CoreV1Event>;

/** Versions order events exactly, where their times have whole seconds and come from other clocks. */
export const readEventsVersion = async (api: Api, signal: AbortSignal): Promise<string> =>
  (await api.get<{ metadata: { resourceVersion: string } }>('/api/v1/events', { signal, query: { limit: 1 } })).metadata
    .resourceVersion;

export const versionOf = ({ metadata }: Event): number => Number(metadata.resourceVersion);

/** The events about an object, wherever they are kept, or all those of a namespace. The oldest comes first. */
export async function readEvents(api: Api, about: ObjectRef | string, signal: AbortSignal): Promise<Event[]> {
  const { items } = await (typeof about === 'string'
    ? api.list<Event>(`/api/v1/namespaces/${about}/events`, { signal })
    : api.list<Event>('/api/v1/events', { signal, query: { fieldSelector: involving(about) } }));
  return items.sort((a, b) => versionOf(a) - versionOf(b));
}

export const describeEvent = ({ type, reason, message, count = 1 }: Event): string =>
  `${type} ${reason}${count > 1 ? ` (${count} times)` : ''}: ${message?.trim() ?? ''}`;

const involving = ({ resource, namespace, name }: ObjectRef): string =>
  `involvedObject.kind=${resource.kind},involvedObject.name=${name}${namespace ? `,involvedObject.namespace=${namespace}` : ''}`;
