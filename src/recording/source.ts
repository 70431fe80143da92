import { messageOf } from '../base/errors.ts';
import type { Environment } from '../base/world.ts';
import { ApiError, type Api } from '../kube/api.ts';
import type { Session } from '../session/session.ts';
import type { Listing, Note, SourceEntry } from './entry.ts';

/**
 * One thing that the recorder follows. `Data` goes into the journal, which is uploaded with the diagnostics: it holds
 * only what a guard or a cause needs, and nothing that may be secret.
 */
export interface Source<Data> {
  name: string;
  /** What it reads, for the list of what could not be read. Default: its name. */
  title?: string;
  /** No guard judges it. So the guards do not wait for it, and it cannot use up their part of the journal. */
  onlyExplains?: true;
  /** No cause comes from it, so explaining does not wait for it. */
  onlyForGuards?: true;
  /** It is caught up after these, and may listen to them. */
  needs?: Source<unknown>[];
  open(api: Api, notes: Notes<Data>, scope: Scope): Reader;
}

/** What a recording is read for. */
export type Purpose = 'guards' | 'causes';

export const serves = ({ onlyExplains, onlyForGuards }: Source<unknown>, purpose: Purpose): boolean =>
  !(purpose === 'causes' ? onlyForGuards : onlyExplains);

/** What a source may use beside the API. */
export interface Scope {
  env: Environment;
  /** Absent for one read of a cluster that is not recorded. */
  session?: Session;
  /** Removes credentials. The journal does that to every entry, so this is for text that is about to be clipped. */
  filter: (text: string) => string;
  /**
   * Resolves once `filter` knows every Secret that there is by now: await it between reading logs and filtering them.
   * Calls share their requests. It rejects with the reason where the values cannot be had, and then no log may be kept.
   */
  learnSecrets: (signal: AbortSignal) => Promise<void>;
  /** It is the recorder's, where no verdict rests on a source that only explains. */
  isRecorder?: boolean;
  /** Tells the recorder's filter of credentials that are in no Secret. */
  hide?: (values: string[]) => void;
  /** Calls back with each entry that another source adds from now on. */
  listen<Data>(source: Source<Data>, listener: (entry: SourceEntry<Data>) => void): void;
}

/** Why no log, termination message or refusal may be kept, if there is a reason. */
export const whyNoQuotes = ({ session }: Pick<Scope, 'session'>): string | undefined =>
  session?.diagnostics === 'never' ? 'diagnostics is "never"' : undefined;

/** Why no log may be read, if there is a reason. */
export const whyNoLogs = ({ session }: Pick<Scope, 'session'>): string | undefined =>
  whyNoQuotes({ session }) ??
  (session && !session.withoutLogs ? undefined : 'on a cluster of your own, they are read only with "record --logs"');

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
