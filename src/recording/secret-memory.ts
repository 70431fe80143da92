import type { V1Secret } from '@kubernetes/client-node';
import { mebibyte } from '../base/user-file.ts';
import type { CredentialFilter } from '../credentials/filter.ts';
import { secretValuesOf } from '../credentials/known-secrets.ts';
import type { Api } from '../kube/api.ts';
import type { KubeObject, Raw } from '../kube/objects.ts';
import { secretsPath, unreadSecrets, withoutHelmRecords } from '../kube/secrets.ts';
import { createNotes, type Scope } from './source.ts';
import { watchedSource } from './watched-source.ts';

const memoryLimit = 256 * mebibyte;

/** One look at the Secrets may serve several callers, so it has a deadline of its own. */
const lookDeadline = 15_000;

export interface SecretMemory {
  follow(signal: AbortSignal): Promise<void>;
  learn: Scope['learnSecrets'];
}

/** Tells the filter of every value that a Secret ever has. None of it is noted in the journal. */
export function watchSecrets(api: Api, filter: CredentialFilter, limit = memoryLimit): SecretMemory {
  let isFull = false;
  const reader = watchedSource({
    name: 'secrets',
    locate: () => Promise.resolve(secretsPath),
    fieldSelector: withoutHelmRecords,
    digest(secret: Raw<V1Secret> & KubeObject) {
      isFull ||= filter.size > limit;
      if (!isFull) filter.hideAll(secretValuesOf(secret));
    },
  }).open(
    api,
    createNotes(() => undefined),
    { env: {}, listen: () => undefined, filter: (text) => text, learnSecrets: () => Promise.resolve() },
  );
  const look = shared(() => reader.catchUp(AbortSignal.timeout(lookDeadline)));
  return {
    follow: (signal) => reader.follow(signal),
    async learn(signal) {
      await unlessAborted(look(), signal).catch((error: unknown) => {
        throw unreadSecrets(error);
      });
      if (isFull) throw new Error(`the values of the Secrets need more than ${limit / mebibyte} MiB of memory`);
    },
  };
}

/** Each call gets a run that starts after it. Calls that arrive during one run share the next. */
function shared(run: () => Promise<void>): () => Promise<void> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    next ??= last.then(() => {
      next = undefined;
      return run();
    });
    last = next.catch(() => undefined);
    return next;
  };
}

function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(new Error('the API server did not answer in time'));
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}
