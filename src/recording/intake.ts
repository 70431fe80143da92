import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Api } from '../kube/api.ts';
import { unreadSecrets } from '../kube/secrets.ts';
import type { Censor } from './censor.ts';
import type { SourceEntry } from './entry.ts';
import { catchUpDeadline, openReaders, type Readers } from './readers.ts';
import { whyNoSecrets, type Purpose, type Scope, type Source } from './source.ts';
import { runner } from './sources/runner.ts';
import { secrets } from './sources/secrets.ts';

/** After this, entries are passed on with the values that are known. What reads them filters them again. */
const learningDeadline = 2000;

/** Each batch costs a list of the Secrets' metadata, so batches come less often where that is slow. */
const pauseAfter = (took: number): number => Math.min(Math.max(500, 10 * took), 2000);

export interface IntakeOptions extends Pick<Scope, 'env' | 'session'> {
  sources: Source<unknown>[];
  censor: Censor;
  /** Takes the entries as they may be shown. One call at a time. */
  keep: (entries: SourceEntry[]) => Promise<void> | void;
  /** Default: it is over. */
  started?: Promise<unknown>;
  /** A file that is there if another process has known values that this one cannot learn. */
  lostValues?: string;
}

/** The way from the sources, past the censor, to a journal or a recording. */
export class Intake {
  readonly #options: IntakeOptions;
  readonly #readers: Readers;
  readonly #inTurn = pLimit(1);
  readonly #unlearnt: SourceEntry[] = [];
  readonly #learnt: (SourceEntry | undefined)[] = [];
  readonly #lookAtSecrets: () => Promise<void>;
  #hasStarted: boolean;
  #isFollowing = false;
  #isDraining = false;

  constructor(api: Api, options: IntakeOptions) {
    const { env, session, sources, started } = options;
    this.#options = options;
    this.#hasStarted = !started;
    void started?.then(() => (this.#hasStarted = true));
    const readSecrets = (signal: AbortSignal) => this.#readSecrets(signal);
    this.#readers = openReaders(api, sources, (entry) => this.#add(entry), {
      env,
      session,
      readSecrets,
      ...(started && { started }),
    });
    this.#lookAtSecrets = shared(async () =>
      this.#readers.readerOf(secrets)?.catchUp(AbortSignal.timeout(catchUpDeadline)),
    );
  }

  follow(signal: AbortSignal): Promise<unknown> {
    this.#isFollowing = true;
    return this.#readers.follow(signal);
  }

  /** Resolves once all that has happened until now is kept. `then` runs before anything else is. */
  async catchUp(signal: AbortSignal, purposes: Purpose[], then?: () => void): Promise<void> {
    await this.#readers.catchUp(signal, ...purposes);
    await this.#inTurn(async () => {
      await this.#flush();
      then?.();
    });
  }

  /** Resolves once the censor knows every Secret that there is by now, and all else that has come. */
  async learn(signal: AbortSignal): Promise<void> {
    const reading = whyNoSecrets(this.#options) ? undefined : this.#readSecrets(signal);
    await unlessAborted(
      Promise.allSettled([reading]).then(() => this.#learn()),
      signal,
    );
    await reading;
    const { incomplete } = this.#options.censor;
    if (incomplete) throw new Error(incomplete);
  }

  async #readSecrets(signal: AbortSignal): Promise<void> {
    const { lostValues, censor } = this.#options;
    const refusal =
      lostValues && existsSync(lostValues)
        ? 'only the recorder knows the deleted Secrets'
        : whyNoSecrets(this.#options);
    if (refusal) throw new Error(refusal);
    await unlessAborted(this.#lookAtSecrets(), signal).catch((error: unknown) => {
      throw unreadSecrets(error);
    });
    if (censor.incomplete) throw new Error(censor.incomplete);
  }

  #add(entry: SourceEntry): void {
    this.#unlearnt.push(entry);
    if (this.#isFollowing && !this.#isDraining) void this.#drain();
  }

  async #drain(): Promise<void> {
    this.#isDraining = true;
    for (let took = 0; this.#unlearnt.length + this.#learnt.length > 0;) {
      // An object may name one that is made right after it.
      await sleep(pauseAfter(took));
      const began = performance.now();
      await this.#inTurn(() => this.#flush());
      took = performance.now() - began;
    }
    this.#isDraining = false;
  }

  /** An Event can overtake the Secret that it quotes, since they come on different watches. So entries wait for those. */
  async #flush(): Promise<void> {
    const due = this.#learnt.length + this.#unlearnt.length;
    if (this.#learnt.length > 0 || this.#unlearnt.some(({ source }) => source !== runner.name))
      await this.#readSecrets(AbortSignal.timeout(learningDeadline)).catch(() => undefined);
    await this.#learn();
    const { censor, keep } = this.#options;
    await keep(this.#learnt.splice(0, due).flatMap((entry) => (entry ? censor.shown(entry) : [])));
  }

  readonly #learn = shared(async () => {
    const { censor } = this.#options;
    // The cluster's own start has nothing of the repository in it.
    if (this.#hasStarted) await censor.readCommit();
    for (const entry of censor.learn(this.#unlearnt.splice(0))) this.#learnt.push(entry);
  });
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
