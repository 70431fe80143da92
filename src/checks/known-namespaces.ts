import { suggest } from '../base/schema-problems.ts';
import type { World } from '../base/world.ts';
import { objectsOf } from '../history/objects.ts';
import { ApiError } from '../kube/api.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { Target } from '../kube/target.ts';
import { openReaders } from '../recording/readers.ts';
import { sourceOfKind } from '../recording/entry.ts';
import { recordingReader } from '../recording/read-recording.ts';
import { watchedSource } from '../recording/watched-source.ts';

const namespaces = watchedSource({
  name: sourceOfKind('namespaces'),
  path: '/api/v1/namespaces',
  complete: (each: KubeObject) => each,
});

/** The names of all that there have been, as far as the cluster was recorded. */
async function recordedNamespaces(world: World, target: Target): Promise<string[]> {
  if (!target.session || target.session.guards === 'off') return [];
  return objectsOf(await recordingReader(target)(world), 'namespaces').map(({ name }) => name);
}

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
      if (entry.type === 'seen') this.#seen.add((entry.data as KubeObject).metadata.name);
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
