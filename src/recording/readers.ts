import { EventEmitter } from 'node:events';
import { poll } from '../base/poll.ts';
import { ApiError, type Api } from '../kube/api.ts';
import type { SourceEntry } from './entry.ts';
import type { Stream } from './recording.ts';
import { createNotes, serves, type Notes, type Purpose, type Reader, type Scope, type Source } from './source.ts';

export const catchUpDeadline = 15_000;

export interface Readers {
  follow(signal: AbortSignal): Promise<unknown>;
  /** Ends within `catchUpDeadline` and never rejects: a source that cannot read is noted as such. */
  catchUp(signal: AbortSignal, ...purposes: Purpose[]): Promise<unknown>;
  readerOf(source: Source<unknown>): Reader | undefined;
}

export function openReaders(
  api: Api,
  sources: Source<unknown>[],
  add: (entry: SourceEntry) => void,
  surroundings: Partial<Scope> = {},
): Readers {
  const added = new EventEmitter().setMaxListeners(0);
  const allNotes = new Map<string, Notes<unknown>>();
  function notesOf<Data>({ name }: Stream<Data>): Notes<Data> {
    const notes =
      allNotes.get(name) ??
      createNotes((note) => {
        const entry = { at: Date.now(), source: name, ...note };
        add(entry);
        added.emit(name, entry);
      });
    allNotes.set(name, notes);
    return notes;
  }
  const scope: Scope = {
    env: {},
    started: Promise.resolve(),
    readSecrets: () => Promise.reject(new Error('the Secrets are not read')),
    ...surroundings,
    notesOf,
    listen: ({ name }, listener) => void added.on(name, listener),
  };
  const readers = new Map(sources.map((source) => [source, source.open(api, notesOf(source), scope)]));
  return {
    readerOf: (source) => readers.get(source),
    follow: (signal) =>
      Promise.all(
        [...readers].map(([source, reader]) =>
          surroundings.started && source.onlyExplains
            ? scope.started.then(() => reader.follow(signal))
            : reader.follow(signal),
        ),
      ),
    async catchUp(signal, purpose = 'guards', ...more) {
      const late = new AbortController();
      const timer = setTimeout(() => late.abort(new Error('time ran out')), catchUpDeadline);
      const bounded = AbortSignal.any([signal, late.signal]);
      const attempts = new Map<Source<unknown>, Promise<void>>();
      for (const [source, reader] of readers) {
        if (![purpose, ...more].some((each) => serves(source, each))) continue;
        // By the time that this goes on, every attempt is in the map.
        const attempt = Promise.resolve()
          .then(() => Promise.all((source.needs ?? []).flatMap((needed) => attempts.get(needed) ?? [])))
          .then(() => catchUpAndNote(reader, notesOf(source), bounded));
        attempts.set(source, attempt);
      }
      await Promise.all(attempts.values());
      clearTimeout(timer);
    },
  };
}

/** Never rejects. A kept-alive connection may have been closed just now, and a new CRD's cache answers 429 until it is filled. */
export async function catchUpAndNote(reader: Reader, notes: Notes<never>, signal: AbortSignal): Promise<void> {
  const started = performance.now();
  const isBusy = (error: unknown) => error instanceof ApiError && (error.code === 429 || error.code >= 500);
  const isFatal = (error: unknown) => signal.aborted || performance.now() - started > (isBusy(error) ? 3000 : 200);
  const pacing = { within: 2 * catchUpDeadline, every: 100, signal: new AbortController().signal, isFatal };
  await poll(pacing, () => reader.catchUp(signal)).then(
    () => notes.readable(),
    (error: unknown) => notes.unreadable(error),
  );
}
