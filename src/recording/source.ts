import type { EventEmitter } from 'node:events';
import pLimit from 'p-limit';
import { messageOf } from '../base/errors.ts';
import { pause } from '../base/poll.ts';
import type { Environment } from '../base/world.ts';
import { ApiError, type Api } from '../kube/api.ts';
import type { Session } from '../session/session.ts';
import type { Listing, Note, SourceEntry } from './entry.ts';
import type { Stream } from './recording.ts';

/** One thing that the recorder follows. It notes what it reads as it is, and the censor decides what may be kept. */
export interface Source<Data> extends Stream<Data> {
  /** A read for the other purpose does not wait for it. One for causes begins once the cluster's start is over. */
  onlyFor?: Purpose;
  /** It is caught up after this one, which comes earlier in the list, and may listen to it. */
  after?: Source<unknown>;
  open(api: Api, notes: Notes<Data>, scope: Scope): Reader;
}

/** What a recording is read for. */
export type Purpose = 'guards' | 'causes';

/** What a source may use beside the API. */
export interface Scope {
  env: Environment;
  /** Absent for one read of a cluster that is not recorded. */
  session?: Session;
  /** Resolves once the cluster's start, which has no processor to spare, is over. */
  started?: Promise<unknown>;
  /**
   * Resolves once every Secret that there is by now has been read: await it between reading logs and noting them.
   * Calls share their requests. It rejects with the reason where the values cannot be had, and then no log may be kept.
   */
  readSecrets: (signal: AbortSignal) => Promise<void>;
  /** For a source that stands for several. */
  notesOf<Data>(stream: Stream<Data>): Notes<Data>;
  /** Calls back with each entry that another source adds from now on. */
  listen<Data>(stream: Stream<Data>, listener: (entry: SourceEntry<Data>) => void): void;
  /** By which one source tells another that there is something to read. */
  hints: EventEmitter<{ 'failed-call': [] }>;
}

/** Why no log, termination message or refusal may be kept, if there is a reason. */
export const whyNoQuotes = ({ session }: Pick<Scope, 'session'>): string | undefined =>
  session?.diagnostics === 'never' ? 'diagnostics is "never"' : undefined;

/** Why neither logs nor the data of Secrets may be read, if there is a reason. */
export const whyNoSecrets = ({ session }: Pick<Scope, 'session'>): string | undefined =>
  session && !session.withoutLogs ? undefined : 'on a cluster of your own, they are read only with "record --logs"';

export interface Reader {
  /** Keeps the journal current until the signal aborts. It notes its own failures, and never rejects. */
  follow(signal: AbortSignal): Promise<void>;
  /** Resolves once all that has happened until now is noted, with or without `follow`. Throws if it cannot read. */
  catchUp(signal: AbortSignal): Promise<void>;
}

/** For a source that may not read. */
export const refusingReader = (notes: Notes<never>, reason: string): Reader => ({
  follow: () => Promise.try(() => notes.unreadable(new Error(reason))),
  catchUp: () => Promise.reject(new Error(reason)),
});

/** For a source that cannot be watched. Its reads take turns, so that a slow one is not noted after a newer one. */
export function pollingReader(notes: Notes<never>, every: number, read: Reader['catchUp'], isDue?: Due): Reader {
  const inTurn = pLimit(1);
  const catchUp = (signal: AbortSignal) => inTurn(read, signal);
  const round = async (signal: AbortSignal) => (!isDue || (await isDue(signal))) && catchUp(signal);
  async function follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await round(signal).then(notes.readable, notes.unreadable);
      await pause(every, signal);
    }
  }
  return { catchUp, follow };
}

type Due = (signal: AbortSignal) => Promise<boolean>;

/** A source's part of the journal. What changes nothing is not written. */
export interface Notes<Data> {
  seen(key: string, data: Data, by?: Listing): void;
  gone(key: string, by?: Listing): void;
  /** These are all that there are now: each is seen, and the rest are gone. */
  all(things: Map<string, Data>, by?: Listing): void;
  added(key: string, data: Data): void;
  gap(since: number, reason: string): void;
  readable: () => void;
  unreadable: (error: unknown) => void;
}

const versionOf = (data: unknown): string =>
  (data as { metadata?: { resourceVersion?: string } }).metadata?.resourceVersion ?? JSON.stringify(data);

export function createNotes<Data>(write: (note: Note<Data>) => void): Notes<Data> {
  const written = new Map<string, string>();
  let access: 'readable' | 'denied' | 'unreachable' | undefined;
  const notes: Notes<Data> = {
    seen(key, data, by) {
      const version = versionOf(data);
      if (written.get(key) !== version) write({ type: 'seen', key, data, by });
      written.set(key, version);
    },
    gone(key, by) {
      if (written.delete(key)) write({ type: 'gone', key, by });
    },
    all(things, by) {
      for (const key of written.keys()) if (!things.has(key)) notes.gone(key, by);
      for (const [key, data] of things) notes.seen(key, data, by);
    },
    added: (key, data) => write({ type: 'added', key, data }),
    gap: (since, reason) => write({ type: 'gap', since, reason }),
    readable() {
      if (access !== 'readable') write({ type: 'readable' });
      access = 'readable';
    },
    unreadable(error) {
      const denied = error instanceof ApiError && (error.code === 401 || error.code === 403);
      const now = denied ? 'denied' : 'unreachable';
      if (access !== now) write({ type: 'unreadable', reason: messageOf(error), denied });
      access = now;
    },
  };
  return notes;
}
