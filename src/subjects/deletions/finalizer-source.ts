import { qualifiedPlural } from '../../kube/discovery.ts';
import { listFinalizing } from '../../kube/finalizing.ts';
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
    const { held, unreadable } = await listFinalizing(api, signal);
    return new Map<string, Finalizing>([
      ...held.map(({ resource, object }) => {
        const { finalizers = [], deletionTimestamp: due = '' } = object.metadata;
        const facts = factsOf(resource.kind, object);
        return [
          facts.subject,
          { ...facts, group: resource.group, resource: resource.plural, finalizers, due },
        ] as const;
      }),
      ...unreadable.map(({ resource, reason }) => [qualifiedPlural(resource), { unreadable: reason }] as const),
    ]);
  },
});
