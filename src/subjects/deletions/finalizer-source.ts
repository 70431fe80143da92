import pLimit from 'p-limit';
import { messageOf } from '../../base/errors.ts';
import { ApiError, metadataOnly, type Api } from '../../kube/api.ts';
import { Discovery, qualifiedPlural, resourcePath, type Resource } from '../../kube/discovery.ts';
import { sampledSource } from '../../recording/sampled-source.ts';
import { factsOf, type Facts } from '../facts.ts';

export type Finalizing =
  /** The key is `[namespace/]kind/name`. `due` is when the object should have gone. */
  | ({ finalizers: string[]; due: string; group?: string; resource?: string } & Partial<Facts>)
  /** The key is a kind that could not be listed. */
  | { unreadable: string };

/** Any kind can hang on a finalizer, and a watch on each would cost the whole job. What is stuck is still there. */
export const finalizing = sampledSource<Finalizing>({
  name: 'finalizers',
  async sample(api, signal) {
    const { resources } = await new Discovery(api).refresh(signal);
    // What cannot be watched is computed, not stored. Events are many, and have no finalizers.
    const stored = resources.filter(({ verbs, kind }) => verbs.includes('watch') && kind !== 'Event');
    const preferred = new Map(stored.toReversed().map((resource) => [qualifiedPlural(resource), resource]));
    const found = await pLimit(8).map([...preferred.values()], (resource) => finalizingOf(api, resource, signal));
    return new Map(found.flat());
  },
});

async function finalizingOf(api: Api, resource: Resource, signal: AbortSignal): Promise<[string, Finalizing][]> {
  try {
    const { items } = await api.list(resourcePath(resource), { signal, headers: metadataOnly, within: 5000 });
    return items.flatMap((item): [string, Finalizing][] => {
      const { finalizers, deletionTimestamp: due } = item.metadata;
      if (!due || !finalizers?.length) return [];
      const facts = factsOf(resource.kind, item);
      return [[facts.subject, { ...facts, group: resource.group, resource: resource.plural, finalizers, due }]];
    });
  } catch (error) {
    if (error instanceof ApiError && error.code === 404) return [];
    return [[qualifiedPlural(resource), { unreadable: messageOf(error) }]];
  }
}
