import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import { poll } from '../base/poll.ts';
import { filterFor } from '../credentials/filter.ts';
import { ApiError, type Api } from '../kube/api.ts';
import { listSecretValues } from '../kube/secrets.ts';
import { filterSocket } from './cluster-filter.ts';
import type { SourceEntry } from './entry.ts';
import { createNotes, serves, type Purpose, type Scope, type Source } from './source.ts';

export const catchUpDeadline = 15_000;

export interface Readers {
  /** Sources that only explain begin once `later` has resolved. */
  follow(signal: AbortSignal, later?: Promise<unknown>): Promise<unknown>;
  /** Ends within `catchUpDeadline` and never rejects: a source that cannot read is noted as such. */
  catchUp(signal: AbortSignal, ...purposes: Purpose[]): Promise<unknown>;
}

export function openReaders(
  api: Api,
  sources: Source<unknown>[],
  add: (entry: SourceEntry) => void,
  surroundings: Pick<Scope, 'env'> & Partial<Scope> = { env: {} },
): Readers {
  const added = new EventEmitter().setMaxListeners(0);
  const known = filterFor(surroundings.env);
  const scope: Scope = {
    filter: (text) => known.apply(text),
    async learnSecrets(signal) {
      // Only a reader that stands in for the recorder gets here.
      const { session } = surroundings;
      if (session && existsSync(filterSocket(session))) throw new Error('only the recorder knows the deleted Secrets');
      known.hideAll(await listSecretValues(api, signal));
    },
    ...surroundings,
    listen: ({ name }, listener) => void added.on(name, listener),
  };
  const opened = sources.map((source) => {
    const notes = createNotes((note) => {
      const entry = { at: Date.now(), source: source.name, ...note };
      add(entry);
      added.emit(source.name, entry);
    });
    return { source, notes, reader: source.open(api, notes, scope) };
  });
  return {
    follow: (signal, later) =>
      Promise.all(
        opened.map(({ source, reader }) =>
          later && source.onlyExplains ? later.then(() => reader.follow(signal)) : reader.follow(signal),
        ),
      ),
    async catchUp(signal, purpose = 'guards', ...more) {
      const late = new AbortController();
      const timer = setTimeout(() => late.abort(new Error('time ran out')), catchUpDeadline);
      const bounded = AbortSignal.any([signal, late.signal]);
      const attempts = new Map<Source<unknown>, Promise<void>>();
      for (const { source, reader, notes } of opened.filter(({ source }) =>
        [purpose, ...more].some((each) => serves(source, each)),
      )) {
        // By the time that this goes on, every attempt is in the map.
        const attempt = Promise.resolve()
          .then(() => Promise.all((source.needs ?? []).flatMap((needed) => attempts.get(needed) ?? [])))
          .then(() => withBriefRetries(signal, () => reader.catchUp(bounded)))
          .then(
            () => notes.readable(),
            (error: unknown) => notes.unreadable(error),
          );
        attempts.set(source, attempt);
      }
      await Promise.all(attempts.values());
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
