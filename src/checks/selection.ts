import type { WatchEvent } from '../kube/api.ts';
import { resourcePath, UnknownKindError, type KindName, type Resource } from '../kube/discovery.ts';
import { isSecret } from '../kube/object-ref.ts';
import { qualifiedName, type KubeObject } from '../kube/objects.ts';
import { rethrowWithKind } from './object-names.ts';
import type { Step } from './step.ts';
import { eventually, type Changes } from './waiting.ts';

export interface Selection {
  kind: KindName;
  namespace: string;
  name?: string;
  selector?: string;
}

/** `resource` is absent once the kind's CRD has been removed. */
export interface Selected {
  resource?: Resource;
  objects: KubeObject[];
}

/** Waits until the judge returns. It sees every state that the selection passes through, however short. */
export async function watchUntil<T>(
  step: Step,
  selection: Selection,
  judge: (selected: Selected, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const watch = new SelectionWatch(step, selection);
  try {
    return await eventually(step, async (signal) => judge(await watch.advance(signal), signal), watch);
  } finally {
    watch.stop();
  }
}

class SelectionWatch implements Changes {
  readonly #step: Step;
  readonly #selection: Selection;
  #objects = new Map<string, KubeObject>();
  #queue: (WatchEvent<KubeObject> | Error)[] = [];
  #arrival = Promise.withResolvers<undefined>();
  #connection: AbortController | undefined;
  /** Where the watch goes on from. Without it, the selection is listed. */
  #version: string | undefined;

  constructor(step: Step, selection: Selection) {
    this.#step = step;
    this.#selection = selection;
  }

  isPending(): boolean {
    return this.#queue.length > 0;
  }

  next(): Promise<unknown> {
    return this.isPending() ? Promise.resolve() : this.#arrival.promise;
  }

  stop(): void {
    this.#connection?.abort();
    this.#connection = this.#version = undefined;
    this.#queue = [];
  }

  /** The selection after one more change, or as it is now if nothing has changed. */
  async advance(signal: AbortSignal): Promise<Selected> {
    const { kind } = this.#selection;
    try {
      const resource = await this.#step.kinds.resolve(kind, signal);
      await this.#read(resource, signal).catch((error: unknown) => rethrowWithKind(this.#step, kind, error, signal));
      return { resource, objects: [...this.#objects.values()] };
    } catch (error) {
      this.stop();
      if (error instanceof UnknownKindError && error.removed) return { objects: [] };
      throw error;
    }
  }

  async #read(resource: Resource, signal: AbortSignal): Promise<void> {
    const change = this.#queue.shift();
    if (change instanceof Error) throw change;
    if (change?.type === 'DELETED') this.#objects.delete(qualifiedName(change.object));
    else if (change) this.#keep(resource, change.object);
    if (change) return;

    const { api } = this.#step.target;
    const { namespace, name, selector } = this.#selection;
    const path = resourcePath(resource, { namespace });
    const query = {
      labelSelector: selector,
      fieldSelector: name && `metadata.name=${name.replaceAll(/[\\,=]/g, '\\$&')}`,
    };
    if (this.#version === undefined || !resource.verbs.includes('watch')) {
      const { items, resourceVersion } = await api.list(path, { signal, query });
      this.#objects.clear();
      for (const item of items) this.#keep(resource, item);
      this.#version = resourceVersion;
    } else if (this.#connection) {
      // A server that hangs looks just like a quiet watch, so it has to show that it still answers.
      await api.text('GET', '/version', { signal });
      return;
    }
    if (resource.verbs.includes('watch')) void this.#follow(path, { ...query, resourceVersion: this.#version });
  }

  async #follow(path: string, query: Record<string, string | undefined>): Promise<void> {
    const { signal } = (this.#connection = new AbortController());
    const arrive = (change: WatchEvent<KubeObject> | Error) => {
      if (signal.aborted) return;
      this.#queue.push(change);
      this.#arrival.resolve(undefined);
      this.#arrival = Promise.withResolvers();
    };
    try {
      for await (const event of await this.#step.target.api.watch(path, { signal, query })) {
        if (signal.aborted) return;
        this.#version = event.object.metadata.resourceVersion;
        if (event.type !== 'BOOKMARK') arrive(event);
      }
      if (!signal.aborted) this.#connection = undefined;
    } catch (error) {
      arrive(error as Error);
    }
  }

  #keep({ apiVersion, kind }: Resource, object: KubeObject): void {
    if (isSecret({ apiVersion, kind })) this.#step.mask.hideSecretData(object);
    // The items of a list do not say what they are.
    this.#objects.set(qualifiedName(object), { apiVersion, kind, ...object });
  }
}
