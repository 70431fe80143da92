import pLimit from 'p-limit';
import { messageOf } from '../base/errors.ts';
import { ApiError, metadataOnly, type Api } from './api.ts';
import { Discovery, qualifiedPlural, resourcePath, type Resource } from './discovery.ts';
import type { KubeObject } from './objects.ts';

export interface Finalizing {
  /** Only their metadata. */
  held: { resource: Resource; object: KubeObject }[];
  unreadable: { resource: Resource; reason: string }[];
}

/** The objects of any kind whose deletion waits for a finalizer. */
export async function listFinalizing(api: Api, signal: AbortSignal): Promise<Finalizing> {
  const { resources } = await new Discovery(api).refresh(signal);
  // What cannot be watched is computed, not stored. Events are many, and have no finalizers.
  const stored = resources.filter(({ verbs, kind }) => verbs.includes('watch') && kind !== 'Event');
  const preferred = new Map(stored.toReversed().map((resource) => [qualifiedPlural(resource), resource]));
  const found = await pLimit(8).map([...preferred.values()], async (resource): Promise<Partial<Finalizing>> => {
    try {
      const { items } = await api.list(resourcePath(resource), { signal, headers: metadataOnly, within: 5000 });
      const held = items.filter(({ metadata }) => metadata.deletionTimestamp && metadata.finalizers?.length);
      return { held: held.map((object) => ({ resource, object })) };
    } catch (error) {
      const isGone = error instanceof ApiError && error.code === 404;
      return isGone ? {} : { unreadable: [{ resource, reason: messageOf(error) }] };
    }
  });
  return {
    held: found.flatMap(({ held = [] }) => held),
    unreadable: found.flatMap(({ unreadable = [] }) => unreadable),
  };
}
