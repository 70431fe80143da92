import { poll } from '../base/poll.ts';
import { ApiError, type Api } from '../kube/api.ts';
import type { SourceEntry } from './entry.ts';
import { createNotes, type Source } from './source.ts';

export const catchUpDeadline = 15_000;

export interface Readers {
  follow(signal: AbortSignal): Promise<unknown>;
  /** Ends within `catchUpDeadline` and never rejects: a source that cannot read is noted as such. */
  catchUp(signal: AbortSignal): Promise<unknown>;
}

export function openReaders(api: Api, sources: Source<unknown>[], add: (entry: SourceEntry) => void): Readers {
  const opened = sources.map((source) => {
    const notes = createNotes((note) => add({ at: Date.now(), source: source.name, ...note }));
    return { notes, reader: source.open(api, notes) };
  });
  return {
    follow: (signal) => Promise.all(opened.map(({ reader }) => reader.follow(signal))),
    async catchUp(signal) {
      const late = new AbortController();
      const timer = setTimeout(() => late.abort(new Error('time ran out')), catchUpDeadline);
      const bounded = AbortSignal.any([signal, late.signal]);
      const attempts = opened.map(({ reader, notes }) =>
        withBriefRetries(signal, () => reader.catchUp(bounded)).then(
          () => notes.readable(),
          (error: unknown) => notes.unreadable(error),
        ),
      );
      await Promise.all(attempts);
      clearTimeout(timer);
    },
  };
}

/** A kept-alive connection may have been closed just now, and a new CRD's cache answers 429 until it is filled. */
function withBriefRetries(signal: AbortSignal, read: () => Promise<void>): Promise<void> {
  const started = performance.now();
  const isBusy = (error: unknown) => error instanceof ApiError && (error.code === 429 || error.code >= 500);
  const isFatal = (error: unknown) => performance.now() - started > (isBusy(error) ? 3000 : 200);
  return poll({ within: catchUpDeadline, every: 100, signal, isFatal }, read);
}
