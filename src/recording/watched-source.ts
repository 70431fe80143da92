import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.ts';
import { ApiError, metadataOnly, metadataOnlyChanges, type Api } from '../kube/api.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { Notes, Reader, Scope, Source } from './source.ts';

export interface Watching<Watched extends KubeObject, Data> extends Omit<Source<Data>, 'open'> {
  /** The collection's path, or undefined while the server does not serve the kind. */
  locate: (api: Api, signal: AbortSignal) => Promise<string | undefined>;
  fieldSelector?: string;
  labelSelector?: string;
  /** The server is asked for nothing but each object's metadata. */
  isMetadataOnly?: true;
  /**
   * For objects that come by the thousand and only back up other evidence: a catch-up waits for one page of them,
   * and for no deletion.
   */
  isPlentiful?: true;
  /** A watch that is open counts as caught up, though it may be some milliseconds behind. It spares a list. */
  mayLag?: boolean;
  /** What the journal keeps of an object, if anything. */
  digest: (object: Watched, scope: Scope) => Data | undefined;
}

// The server holds back the first object of a new CRD for 2 s, so at this pace the watch is there before it.
const retryPause = 1000;

// As client-go does. Each list of a kind whose conversion webhook fails is load on that webhook.
const longestPause = 30_000;

// A connection can die without a sign. A watch that is behind for this long is opened anew.
const silenceLimit = 2000;

/** A source that sees every change of a kind's objects. Their keys are their uids. */
export function watchedSource<Watched extends KubeObject, Data>(watching: Watching<Watched, Data>): Source<Data> {
  const { name, title, onlyExplains, needs } = watching;
  return { name, title, onlyExplains, needs, open: (api, notes, scope) => new Watch(watching, api, notes, scope) };
}

/** For a kind that every cluster serves, and that no guard judges. */
export const explainingSource = <Watched extends KubeObject, Data>(
  name: string,
  path: string,
  digest: Watching<Watched, Data>['digest'],
  more?: Partial<Watching<Watched, Data>>,
): Source<Data> => watchedSource({ name, onlyExplains: true, locate: () => Promise.resolve(path), digest, ...more });

const uidOf = ({ metadata }: KubeObject): string => metadata.uid ?? metadata.name;
const versionOf = ({ metadata }: KubeObject): bigint => BigInt(metadata.resourceVersion ?? 0);

class Watch<Watched extends KubeObject, Data> implements Reader {
  readonly #watching: Watching<Watched, Data>;
  readonly #api: Api;
  readonly #notes: Notes<Data>;
  readonly #scope: Scope;
  /** `progress` when the watch opens or moves on, `error` when a round fails. */
  readonly #events = new EventEmitter().on('error', () => undefined);
  /** The version of each object that exists. */
  #objects = new Map<string, bigint>();
  /** Where the watch resumes. Without it, the next round lists. */
  #position: { path: string; version: bigint } | undefined;
  #gap: { since: number; reason: string } | undefined;
  #heardAt = Date.now();
  #isOpen = false;
  /** Aborting it starts the next round at once. Only `follow` sets it. */
  #round: AbortController | undefined;

  constructor(watching: Watching<Watched, Data>, api: Api, notes: Notes<Data>, scope: Scope) {
    this.#watching = watching;
    this.#api = api;
    this.#notes = notes;
    this.#scope = scope;
  }

  async follow(signal: AbortSignal): Promise<void> {
    const endRound = () => this.#round?.abort();
    signal.addEventListener('abort', endRound, { once: true });
    let refusals = 0;
    while (!signal.aborted) {
      const round = (this.#round = new AbortController()).signal;
      const pause = sleep(Math.min(retryPause * 2 ** refusals, longestPause), undefined, { signal: round }).catch(
        () => undefined,
      );
      const resumes = this.#position !== undefined;
      try {
        if (!resumes) await this.#list(round);
        if (this.#position) await this.#watch(this.#position, round);
        else this.#notes.readable();
        refusals = 0;
      } catch (error) {
        if (this.#watching.onlyExplains && error instanceof ApiError && error.code !== 410) refusals++;
        if (!round.aborted) this.#fail(error);
      }
      this.#isOpen = false;
      // A gap that has just opened is closed at once.
      if (!resumes || this.#position) await pause;
    }
  }

  async catchUp(signal: AbortSignal): Promise<void> {
    if (!this.#round) return this.#list(signal);
    if (this.#watching.mayLag && this.#isOpen) return;
    const path = await this.#watching.locate(this.#api, signal);
    const isEmptied = () => this.#watching.isPlentiful ?? this.#objects.size === 0;
    const hasReached = path === undefined ? isEmptied : await this.#markPresent(path, signal);
    if (hasReached()) return;

    if (!this.#isOpen) this.#round.abort();
    const reopen = setTimeout(() => this.#isOpen && this.#round?.abort(), silenceLimit);
    try {
      while (!hasReached()) await once(this.#events, 'progress', { signal });
    } catch (error) {
      throw signal.aborted
        ? new Error(`the watch of ${this.#watching.name} fell behind`, { cause: signal.reason })
        : error;
    } finally {
      clearTimeout(reopen);
    }
  }

  /**
   * A quiet watch never reaches a list's own version, which is the whole cluster's. It has caught up once it has
   * delivered the newest of the listed objects, and the deletion of those that the list lacks.
   */
  async #markPresent(path: string, signal: AbortSignal): Promise<() => boolean> {
    const { isPlentiful } = this.#watching;
    const request = { ...this.#request(signal), headers: metadataOnly };
    const { items, resourceVersion } = await this.#api.list(path, { ...request, firstPageOnly: isPlentiful });
    const newest = items.map(versionOf).reduce((a, b) => (a > b ? a : b), 0n);
    const listed = new Set(items.map(uidOf));
    const isAccountedFor = ([uid, version]: [string, bigint]) => listed.has(uid) || version > BigInt(resourceVersion);
    return () =>
      this.#isOpen &&
      (this.#position?.version ?? -1n) >= newest &&
      (isPlentiful ?? this.#objects.entries().every(isAccountedFor));
  }

  async #list(signal: AbortSignal): Promise<void> {
    const path = await this.#watching.locate(this.#api, signal);
    const list = path === undefined ? undefined : await this.#api.list<Watched>(path, this.#request(signal));
    const items = list?.items ?? [];
    if (this.#gap) this.#notes.gap(this.#gap.since, this.#gap.reason);
    const digests = new Map<string, Data>();
    for (const item of items) {
      const data = this.#watching.digest(item, this.#scope);
      if (data !== undefined) digests.set(uidOf(item), data);
    }
    this.#notes.all(digests, this.#gap ? 'relist' : 'list');
    this.#objects = new Map(items.map((item) => [uidOf(item), versionOf(item)]));
    this.#position = list && path !== undefined ? { path, version: BigInt(list.resourceVersion) } : undefined;
    this.#gap = undefined;
    this.#moveOn();
  }

  async #watch(position: { path: string; version: bigint }, signal: AbortSignal): Promise<void> {
    const query = { ...this.#request(signal).query, resourceVersion: String(position.version) };
    const headers = this.#watching.isMetadataOnly && metadataOnlyChanges;
    const changes = await this.#api.watch<Watched>(position.path, { signal, query, headers });
    this.#isOpen = true;
    this.#notes.readable();
    this.#events.emit('progress');
    for await (const { type, object } of changes) {
      const uid = uidOf(object);
      position.version = versionOf(object);
      if (type !== 'BOOKMARK') {
        const data = this.#watching.digest(object, this.#scope);
        if (data !== undefined) this.#notes.seen(uid, data);
        this.#objects.set(uid, position.version);
      }
      if (type === 'DELETED') {
        this.#notes.gone(uid);
        this.#objects.delete(uid);
      }
      this.#moveOn();
    }
  }

  #fail(error: unknown): void {
    // 410: the version has expired. 404: the CRD, or this version of it, is no longer served.
    if (this.#position && error instanceof ApiError && (error.code === 410 || error.code === 404)) {
      this.#gap = { since: this.#heardAt, reason: messageOf(error) };
      this.#position = undefined;
    } else {
      this.#notes.unreadable(error);
      this.#events.emit('error', error);
    }
  }

  #moveOn(): void {
    this.#heardAt = Date.now();
    this.#events.emit('progress');
  }

  #request(signal: AbortSignal) {
    const { fieldSelector, labelSelector, isMetadataOnly } = this.#watching;
    return { signal, query: { fieldSelector, labelSelector }, headers: isMetadataOnly && metadataOnly };
  }
}
