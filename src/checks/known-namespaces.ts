import { suggest } from '../base/schema-problems.ts';
import type { World } from '../base/world.ts';
import { ApiError } from '../kube/api.ts';
import type { Target } from '../kube/target.ts';
import { openReaders } from '../recording/readers.ts';
import { namespaces, recordedNamespaces, type NamespaceState } from '../subjects/cluster/namespace-source.ts';
import { partsOf } from '../subjects/trouble.ts';

/** The namespaces that have been there. Everything is absent from one that is misspelt. */
export class KnownNamespaces {
  readonly #world: World;
  readonly #target: Target;
  readonly #seen = new Set<string>();
  #recorded: Promise<Iterable<string>> | undefined;

  /** Watches until the world's signal is aborted. */
  constructor(world: World, target: Target) {
    this.#world = world;
    this.#target = target;
    const readers = openReaders(target.api, [namespaces], (entry) => {
      if (entry.type === 'seen') this.#seen.add(partsOf((entry.data as NamespaceState).subject).name);
    });
    void readers.follow(world.signal);
  }

  /** Why it proves nothing that an object is not in the namespace, if there is a reason. */
  async doubtAbout(namespace: string, signal: AbortSignal): Promise<string | undefined> {
    if (this.#seen.has(namespace) || (await this.#exists(namespace, signal))) this.#seen.add(namespace);
    // Once is enough: the watch sees what comes later.
    else
      for (const name of await (this.#recorded ??= recordedNamespaces(this.#world, this.#target))) this.#seen.add(name);
    if (this.#seen.has(namespace)) return undefined;
    const remedy = this.#seen.size > 0 ? suggest(namespace, [...this.#seen]) : 'Check its spelling.';
    return `there is no namespace "${namespace}", and none was seen before. ${remedy}`;
  }

  async #exists(namespace: string, signal: AbortSignal): Promise<boolean> {
    const { api } = this.#target;
    const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}`;
    const found = await api.find(path, { signal }).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.code === 403)) throw error;
      // A user whose rights end at the namespace may still read what every namespace is given.
      return api.find(`${path}/configmaps/kube-root-ca.crt`, { signal });
    });
    return found !== undefined;
  }
}
