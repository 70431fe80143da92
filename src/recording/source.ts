import { messageOf } from '../base/errors.ts';
import { ApiError, type Api } from '../kube/api.ts';
import type { Listing, Note } from './entry.ts';

/**
 * One thing that the recorder follows. `Data` goes into the journal, which is uploaded with the diagnostics: it holds
 * only what a guard needs, and nothing that may be secret.
 */
export interface Source<Data> {
  name: string;
  open(api: Api, notes: Notes<Data>): Reader;
}

export interface Reader {
  /** Keeps the journal current until the signal aborts. It notes its own failures, and never rejects. */
  follow(signal: AbortSignal): Promise<void>;
  /** Resolves once all that has happened until now is noted, with or without `follow`. Throws if it cannot read. */
  catchUp(signal: AbortSignal): Promise<void>;
}

/** A source's part of the journal. What changes nothing is not written. */
export interface Notes<Data> {
  seen(key: string, data: Data, by?: Listing): void;
  gone(key: string, by?: Listing): void;
  /** These are all that there are now: each is seen, and the rest are gone. */
  all(things: Map<string, Data>, by?: Listing): void;
  gap(since: number, reason: string): void;
  readable(): void;
  unreadable(error: unknown): void;
}

export function createNotes<Data>(write: (note: Note<Data>) => void): Notes<Data> {
  const written = new Map<string, string>();
  let access: 'readable' | 'denied' | 'unreachable' | undefined;
  const notes: Notes<Data> = {
    seen(key, data, by) {
      const text = JSON.stringify(data);
      if (written.get(key) !== text) write({ type: 'seen', key, data, by });
      written.set(key, text);
    },
    gone(key, by) {
      if (written.delete(key)) write({ type: 'gone', key, by });
    },
    all(things, by) {
      for (const key of written.keys()) if (!things.has(key)) notes.gone(key, by);
      for (const [key, data] of things) notes.seen(key, data, by);
    },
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
