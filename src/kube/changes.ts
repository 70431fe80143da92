import type { Api } from './api.ts';

export interface Changes extends Disposable {
  /** For `poll`'s `changed`: resolves at the next change to any of the collections. */
  next: () => Promise<void>;
}

/** Only a hint that it is worth looking again, so a watch that breaks costs speed and nothing else. */
export function watchChanges(api: Api, collections: string[]): Changes {
  const over = new AbortController();
  let change = Promise.withResolvers<undefined>();
  const follow = async (path: string) => {
    for await (const { type } of await api.watch(path, { signal: over.signal })) {
      if (type === 'BOOKMARK') continue;
      change.resolve(undefined);
      change = Promise.withResolvers();
    }
  };
  for (const path of collections) follow(path).catch(() => undefined);
  return { next: () => change.promise, [Symbol.dispose]: () => over.abort() };
}
