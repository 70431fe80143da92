import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.ts';
import { ApiError, metadataOnly, metadataOnlyChanges, type Api } from '../kube/api.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { Notes, Reader, Source } from './source.ts';

export interface Watching<Watched extends KubeObject, Data> extends Pick<Source<Data>, 'name' | 'onlyExplains'> {
  /** The collection's. */
  path: string;
  fieldSelector?: string;
  labelSelector?: string;
  /** The server is asked for nothing but each object's metadata. */
  isMetadataOnly?: true;
  /**
   * For objects that come by the thousand and only back up other evidence: a catch-up waits for one page of them,
   * and for no deletion.
   */
  isPlentiful?: true;
  /** While the server refuses it, it is asked less and less often. */
  backsOff?: boolean;
  /** Gives an object as it is noted. */
  complete: (object: Watched) => Data;
}

// The server holds back the first object of a new CRD for 2 s, so at this pace the watch is there before it.
const retryPause = 1000;

// As client-go does. Each list of a kind whose conversion webhook fails is load on that webhook.
const longestPause = 30_000;

// A connection can die without a sign. A watch that is behind for this long is opened anew.
const silenceLimit = 2000;

/** A source that sees every change of a kind's objects. Their keys are their uids. */
export function watchedSource<Watched extends KubeObject, Data>(watching: Watching<Watched, Data>): Source<Data> {
  const { name, onlyExplains } = watching;
  return { name, onlyExplains, open: (api, notes) => new Watch(watching, api, notes) };
}

const uidOf = ({ metadata }: KubeObject): string => metadata.uid ?? metadata.name;
const versionOf = ({ metadata }: KubeObject): bigint => BigInt(metadata.resourceVersion ?? 0);

class Watch<Watched extends KubeObject, Data> implements Reader {
  readonly #watching: Watching<Watched, Data>;
  readonly #api: Api;
  readonly #notes: Notes<Data>;
  /** `progress` when the watch opens or moves on, `error` when a round fails. */
  readonly #events = new EventEmitter().on('error', () => undefined);
  /** The version of each object that exists. */
  #objects = new Map<string, bigint>();
  /** Where the watch resumes. Without it, the next round lists. */
  #position: { version: bigint } | undefined;
  #gap: { since: number; reason: string } | undefined;
  #heardAt = Date.now();
  #isOpen = false;
  /** Aborting it starts the next round at once. Only `follow` sets it. */
  #round: AbortController | undefined;

  constructor(watching: Watching<Watched, Data>, api: Api, notes: Notes<Data>) {
    this.#watching = watching;
    this.#api = api;
    this.#notes = notes;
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
        await this.#watch(this.#position ?? (await this.#list(round)), round);
        refusals = 0;
      } catch (error) {
        if (this.#watching.backsOff && error instanceof ApiError && error.code !== 410) refusals++;
        if (!round.aborted) this.#fail(error);
      }
      this.#isOpen = false;
      // A gap that has just opened is closed at once.
      if (!resumes || this.#position) await pause;
    }
  }

  async catchUp(signal: AbortSignal): Promise<void> {
    if (!this.#round) {
      await this.#list(signal);
      return;
    }
    const hasReached = await this.#markPresent(signal);
    if (hasReached()) return;

    if (!this.#isOpen) this.#round.abort();
    const reopen = setTimeout(() => this.#isOpen && this.#round?.abort(), silenceLimit);
    try {
      while (!hasReached()) await once(this.#events, 'progress', { signal });
    } catch (error) {
      throw signal.aborted
        ? new Error(`the watch of ${this.#watching.path.replace(/.*\//, '')} fell behind`, { cause: signal.reason })
        : error;
    } finally {
      clearTimeout(reopen);
    }
  }

  /**
   * A quiet watch never reaches a list's own version, which is the whole cluster's. It has caught up once it has
   * delivered the newest of the listed objects, and the deletion of those that the list lacks.
   */
  async #markPresent(signal: AbortSignal): Promise<() => boolean> {
    const { path, isPlentiful } = this.#watching;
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

  async #list(signal: AbortSignal): Promise<{ version: bigint }> {
    const { path, complete } = this.#watching;
    const { items, resourceVersion } = await this.#api.list<Watched>(path, this.#request(signal));
    if (this.#gap) this.#notes.gap(this.#gap.since, this.#gap.reason);
    this.#notes.all(new Map(items.map((item) => [uidOf(item), complete(item)])), this.#gap ? 'relist' : 'list');
    this.#objects = new Map(items.map((item) => [uidOf(item), versionOf(item)]));
    this.#position = { version: BigInt(resourceVersion) };
    this.#gap = undefined;
    this.#moveOn();
    return this.#position;
  }

  async #watch(position: { version: bigint }, signal: AbortSignal): Promise<void> {
    const query = { ...this.#request(signal).query, resourceVersion: String(position.version) };
    const headers = this.#watching.isMetadataOnly && metadataOnlyChanges;
    const changes = await this.#api.watch<Watched>(this.#watching.path, { signal, query, headers });
    this.#isOpen = true;
    this.#notes.readable();
    this.#events.emit('progress');
    for await (const { type, object } of changes) {
      const uid = uidOf(object);
      position.version = versionOf(object);
      if (type !== 'BOOKMARK') {
        this.#notes.seen(uid, this.#watching.complete(object));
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
