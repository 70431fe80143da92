import { EventEmitter } from 'node:events';
import { poll } from '../base/poll.ts';
import { ApiError, type Api } from '../kube/api.ts';
import type { SourceEntry } from './entry.ts';
import type { Stream } from './recording.ts';
import { createNotes, type Notes, type Purpose, type Reader, type Scope, type Source } from './source.ts';

export const catchUpDeadline = 15_000;

export type Readers = ReturnType<typeof openReaders>;

export function openReaders(
  api: Api,
  sources: Source<unknown>[],
  add: (entry: SourceEntry) => void,
  { env = {}, readSecrets = () => Promise.reject(new Error('the Secrets are not read')), ...rest }: Partial<Scope> = {},
) {
  const added = new EventEmitter().setMaxListeners(0);
  const allNotes = new Map<string, Notes<unknown>>();
  function notesOf<Data>({ name }: Stream<Data>): Notes<Data> {
    const write = (entry: SourceEntry) => (add(entry), added.emit(name, entry));
    const notes = allNotes.get(name) ?? createNotes((note) => write({ at: Date.now(), source: name, ...note }));
    allNotes.set(name, notes);
    return notes;
  }
  const listen: Scope['listen'] = ({ name }, each) => void added.on(name, each);
  const scope: Scope = { ...rest, env, readSecrets, notesOf, listen, hints: new EventEmitter() };
  const readers = new Map(sources.map((source) => [source, source.open(api, notesOf(source), scope)]));
  return {
    readerOf: (source: Source<unknown>) => readers.get(source),
    follow: (signal: AbortSignal): Promise<unknown> =>
      Promise.all(
        [...readers].map(async ([{ onlyFor }, reader]) => {
          if (onlyFor === 'causes' && scope.started) await scope.started;
          await reader.follow(signal);
        }),
      ),
    /** Ends within `catchUpDeadline` and never rejects: a source that cannot read is noted as such. */
    async catchUp(signal: AbortSignal, purpose: Purpose = 'guards', ...more: Purpose[]): Promise<void> {
      const late = new AbortController();
      const timer = setTimeout(() => late.abort(new Error('time ran out')), catchUpDeadline);
      const bounded = AbortSignal.any([signal, late.signal]);
      const attempts = new Map<Source<unknown>, Promise<void>>();
      for (const [source, reader] of readers) {
        if (source.onlyFor && ![purpose, ...more].includes(source.onlyFor)) continue;
        const needed = Promise.resolve(source.after && attempts.get(source.after));
        attempts.set(
          source,
          needed.then(() => catchUpAndNote(reader, notesOf(source), bounded)),
        );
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
  await poll(pacing, () => reader.catchUp(signal)).then(notes.readable, notes.unreadable);
}
