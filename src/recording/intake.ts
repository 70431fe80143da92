import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { unlessAborted } from '../base/poll.ts';
import { sharedRun } from '../base/shared-run.ts';
import type { Api } from '../kube/api.ts';
import { unreadSecrets } from '../kube/secrets.ts';
import type { Censor } from './censor.ts';
import type { SourceEntry } from './entry.ts';
import { catchUpDeadline, openReaders } from './readers.ts';
import { whyNoSecrets, type Purpose, type Scope, type Source } from './source.ts';
import { secrets } from './sources/objects.ts';
import { runner } from './sources/runner.ts';

/** After this, entries are passed on with the values that are known. What reads them filters them again. */
const learningDeadline = 2000;

/** Each batch costs a list of the Secrets' metadata, so batches come less often where that is slow. */
const pauseAfter = (took: number): number => Math.min(Math.max(1000, 10 * took), 2000);

const tooLate = () => new Error('the API server did not answer in time');

interface IntakeOptions extends Pick<Scope, 'env' | 'session' | 'started'> {
  sources: Source<unknown>[];
  censor: Censor;
  /** Takes the entries as they may be shown. One call at a time. */
  keep: (entries: SourceEntry[]) => Promise<void> | void;
  /** A file that is there if another process has known values that this one cannot learn. */
  lostValues?: string;
}

export type Intake = ReturnType<typeof openIntake>;

/** The way from the sources, past the censor, to a journal or a recording. */
export function openIntake(api: Api, { sources, censor, keep, lostValues, ...scope }: IntakeOptions) {
  const unlearnt: SourceEntry[] = [];
  const learnt: (SourceEntry | undefined)[] = [];
  const inTurn = pLimit(1);
  let hasStarted = !scope.started;
  let isFollowing = false;
  let isDraining = false;
  void scope.started?.then(() => (hasStarted = true));
  const readers = openReaders(api, sources, add, { ...scope, readSecrets });
  const lookAtSecrets = sharedRun(async () => readers.readerOf(secrets)?.catchUp(AbortSignal.timeout(catchUpDeadline)));
  const tellCensor = sharedRun(async () => {
    // The cluster's own start has nothing of the repository in it.
    if (hasStarted) await censor.readCommit();
    for (const entry of censor.learn(unlearnt.splice(0))) learnt.push(entry);
  });

  async function readSecrets(signal: AbortSignal): Promise<void> {
    const areLost = lostValues && existsSync(lostValues);
    const refusal = areLost ? 'only the recorder knows the deleted Secrets' : whyNoSecrets(scope);
    if (refusal) throw new Error(refusal);
    await unlessAborted(lookAtSecrets(), signal, tooLate).catch((error: unknown) =>
      Promise.reject(unreadSecrets(error)),
    );
    if (censor.incomplete) throw new Error(censor.incomplete);
  }

  function add(entry: SourceEntry): void {
    unlearnt.push(entry);
    if (isFollowing && !isDraining) void drain();
  }

  async function drain(): Promise<void> {
    isDraining = true;
    for (let took = 0; unlearnt.length + learnt.length > 0;) {
      // An object may name one that is made right after it.
      await sleep(pauseAfter(took));
      const began = performance.now();
      await inTurn(flush);
      took = performance.now() - began;
    }
    isDraining = false;
  }

  /** An Event can overtake the Secret that it quotes, since they come on different watches. So entries wait for those. */
  async function flush(): Promise<void> {
    const due = learnt.length + unlearnt.length;
    if (learnt.length > 0 || unlearnt.some(({ source }) => source !== runner.name))
      await readSecrets(AbortSignal.timeout(learningDeadline)).catch(() => undefined);
    await tellCensor();
    await keep(learnt.splice(0, due).flatMap((entry) => (entry ? censor.shown(entry) : [])));
  }

  return {
    follow(signal: AbortSignal): Promise<unknown> {
      isFollowing = true;
      return readers.follow(signal);
    },
    /** Resolves once all that has happened until now is kept. `onKept` runs before anything else is. */
    async catchUp(signal: AbortSignal, purposes: Purpose[], onKept?: () => void): Promise<void> {
      await readers.catchUp(signal, ...purposes);
      await inTurn(() => flush().then(onKept));
    },
    /** Resolves once the censor knows every Secret that there is by now, and all else that has come. */
    async learn(signal: AbortSignal): Promise<void> {
      const reading = whyNoSecrets(scope) ? undefined : readSecrets(signal);
      await unlessAborted(Promise.allSettled([reading]).then(tellCensor), signal, tooLate);
      await reading;
      if (censor.incomplete) throw new Error(censor.incomplete);
    },
  };
}
