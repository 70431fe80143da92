import { EventEmitter, once } from 'node:events';
import { messageOf } from '../base/errors.ts';
import { pause } from '../base/poll.ts';
import { ApiError, metadataOnly, metadataOnlyChanges, type Api } from '../kube/api.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { Notes, Reader, Source } from './source.ts';

interface Watching<Data> extends Pick<Source<Data>, 'name' | 'onlyFor'> {
  /** The collection's. */
  path: string;
  fieldSelector?: string;
  labelSelector?: string;
  /** The server is asked for nothing but each object's metadata. */
  isMetadataOnly?: true;
  /** Its objects come by the thousand, and only back up other evidence: a catch-up waits for one page, and no deletion. */
  isPlentiful?: true;
  /** While the server refuses it, it is asked less and less often. */
  backsOff?: boolean;
  /** Gives an object as it is noted. */
  complete: (object: KubeObject) => Data;
}

// The server holds back the first object of a new CRD for 2 s, so at this pace the watch is there before it.
const retryPause = 1000;

// As client-go does. Each list of a kind whose conversion webhook fails is load on that webhook.
const longestPause = 30_000;

// A connection can die without a sign. A watch that is behind for this long is opened anew.
const silenceLimit = 2000;

/** A source that sees every change of a kind's objects. Their keys are their uids. */
export const watchedSource = <Data>(watching: Watching<Data>): Source<Data> => ({
  ...watching,
  open: (api, notes) => openWatch(watching, api, notes),
});

const uidOf = ({ metadata }: KubeObject): string => metadata.uid ?? metadata.name;
const versionOf = ({ metadata }: KubeObject): bigint => BigInt(metadata.resourceVersion ?? 0);

function openWatch<Data>(watching: Watching<Data>, api: Api, notes: Notes<Data>): Reader {
  const { path, fieldSelector, labelSelector, isMetadataOnly, isPlentiful, backsOff, complete } = watching;
  const query = { fieldSelector, labelSelector };
  /** `progress` when the watch opens or moves on, `error` when a round fails. */
  const events = new EventEmitter().on('error', () => undefined);
  /** The version of each object that exists. */
  let objects = new Map<string, bigint>();
  /** The version at which the watch resumes. Without it, the next round lists. */
  let position: bigint | undefined;
  let gap: { since: number; reason: string } | undefined;
  /** Aborting it starts the next round at once. Only `follow` sets it. */
  let round: AbortController | undefined;
  let heardAt = Date.now();
  let isOpen = false;

  async function follow(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => round?.abort(), { once: true });
    for (let refusals = 0; !signal.aborted;) {
      const end = (round = new AbortController()).signal;
      const paused = pause(Math.min(retryPause * 2 ** refusals, longestPause), end);
      const resumes = position !== undefined;
      try {
        if (!resumes) await list(end);
        await watch(end);
        refusals = 0;
      } catch (error) {
        if (backsOff && error instanceof ApiError && error.code !== 410) refusals++;
        if (!end.aborted) fail(error);
      }
      isOpen = false;
      // A gap that has just opened is closed at once.
      if (!resumes || position !== undefined) await paused;
    }
  }

  async function catchUp(signal: AbortSignal): Promise<void> {
    if (!round) return list(signal);
    const hasReached = await markPresent(signal);
    if (hasReached()) return;
    if (!isOpen) round.abort();
    const reopen = setTimeout(() => isOpen && round?.abort(), silenceLimit);
    try {
      while (!hasReached()) await once(events, 'progress', { signal });
    } catch (error) {
      if (!signal.aborted) throw error;
      throw new Error(`the watch of ${path.replace(/.*\//, '')} fell behind`, { cause: error });
    } finally {
      clearTimeout(reopen);
    }
  }

  /**
   * A quiet watch never reaches a list's own version, which is the whole cluster's. It has caught up once it has
   * delivered the newest of the listed objects, and the deletion of those that the list lacks.
   */
  async function markPresent(signal: AbortSignal): Promise<() => boolean> {
    const present = await api.list(path, { signal, query, headers: metadataOnly, firstPageOnly: isPlentiful });
    const newest = present.items.map(versionOf).reduce((a, b) => (a > b ? a : b), 0n);
    const listed = new Set(present.items.map(uidOf));
    const listedAt = BigInt(present.resourceVersion);
    const isAccountedFor = ([uid, version]: [string, bigint]) => listed.has(uid) || version > listedAt;
    return () => isOpen && (position ?? -1n) >= newest && (isPlentiful ?? objects.entries().every(isAccountedFor));
  }

  async function list(signal: AbortSignal): Promise<void> {
    const { items, resourceVersion } = await api.list(path, { signal, query, headers: isMetadataOnly && metadataOnly });
    if (gap) notes.gap(gap.since, gap.reason);
    notes.all(new Map(items.map((item) => [uidOf(item), complete(item)])), gap ? 'relist' : 'list');
    objects = new Map(items.map((item) => [uidOf(item), versionOf(item)]));
    gap = undefined;
    moveTo(BigInt(resourceVersion));
  }

  async function watch(signal: AbortSignal): Promise<void> {
    const resumed = { ...query, resourceVersion: String(position) };
    const headers = isMetadataOnly && metadataOnlyChanges;
    const changes = await api.watch(path, { signal, query: resumed, headers });
    isOpen = true;
    notes.readable();
    events.emit('progress');
    for await (const { type, object } of changes) {
      const uid = uidOf(object);
      if (type !== 'BOOKMARK') {
        notes.seen(uid, complete(object));
        objects.set(uid, versionOf(object));
      }
      if (type === 'DELETED') {
        notes.gone(uid);
        objects.delete(uid);
      }
      moveTo(versionOf(object));
    }
  }

  function fail(error: unknown): void {
    // 410: the version has expired. 404: the CRD, or this version of it, is no longer served.
    if (position !== undefined && error instanceof ApiError && (error.code === 410 || error.code === 404)) {
      gap = { since: heardAt, reason: messageOf(error) };
      position = undefined;
    } else {
      notes.unreadable(error);
      events.emit('error', error);
    }
  }

  function moveTo(version: bigint): void {
    [position, heardAt] = [version, Date.now()];
    events.emit('progress');
  }

  return { follow, catchUp };
}
