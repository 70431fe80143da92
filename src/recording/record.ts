import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import { messageOf } from '../base/errors.ts';
import { NotYet, poll } from '../base/poll.ts';
import type { Environment } from '../base/world.ts';
import { CredentialFilter, filterFor } from '../credentials/filter.ts';
import { serveFilter, type FilterAnswer, type FilterRequest } from '../credentials/socket.ts';
import { sessionTarget } from '../kube/target.ts';
import { openSession, type Session } from '../session/session.ts';
import { filterSocket } from './cluster-filter.ts';
import { filteredJournal } from './filtered-journal.ts';
import { createJournal, journalPath } from './journal.ts';
import { openReaders } from './readers.ts';
import { closeRequest, openRequests, purposeOf, requestSignal } from './requests.ts';
import { watchSecrets, type SecretMemory } from './secret-memory.ts';
import type { Source } from './source.ts';

/** The recorder's whole life: it follows every source, and answers requests, until the session's folder is gone. */
export async function record(env: Environment, session: Session, sources: Source<unknown>[]): Promise<void> {
  const { folder } = session;
  const over = new AbortController();
  const { api } = sessionTarget(session);
  const known = filterFor(env);
  const secrets = session.withoutLogs ? undefined : watchSecrets(api, known);
  const scope = {
    env,
    session,
    isRecorder: true,
    filter: (text: string) => known.apply(text),
    hide: (values: string[]) => void known.hideAll(values),
    learnSecrets: secrets?.learn ?? (() => Promise.reject(new Error('Secrets are read only with "record --logs"'))),
  };
  const watchingSecrets = secrets?.follow(over.signal);
  // Before the journal, which tells others that the recorder has started. Without the socket, they list the Secrets.
  if (secrets) await serveFilter(filterSocket(session), answerWith(known, secrets)).catch(console.warn);

  const journal = createJournal(journalPath(folder), sources);
  const filtered = filteredJournal(journal, scope);
  const readers = openReaders(api, sources, (entry) => filtered.add(entry), scope);
  const following = Promise.all([readers.follow(over.signal, startIsOver(session, over.signal)), watchingSecrets]);

  // Requests that arrive during one catch-up share the next.
  const inTurn = pLimit(1);
  async function answer(): Promise<void> {
    const requests = openRequests(folder);
    if (requests.length === 0) return;
    await readers.catchUp(over.signal, ...requests.map(purposeOf));
    await filtered.flush();
    journal.caughtUp(requests);
    for (const request of requests) closeRequest(folder, request);
  }
  process.on(requestSignal, () => void inTurn(answer));
  void inTurn(answer);

  setInterval(() => existsSync(journalPath(folder)) || over.abort(), 5000).unref();
  await following;
}

/** A start has no processor to spare, and its objects, Events and logs will still be there. */
async function startIsOver({ folder, ownership }: Session, signal: AbortSignal): Promise<void> {
  if (ownership !== 'made') return;
  await poll({ within: 60_000, every: 250, signal }, () =>
    openSession(folder).state === 'ready' ? Promise.resolve() : Promise.reject(new NotYet()),
  ).catch(() => undefined);
}

const answerWith =
  (known: CredentialFilter, secrets: SecretMemory) =>
  async ({ texts, values, within }: FilterRequest): Promise<FilterAnswer> => {
    const learning = within > 0 ? secrets.learn(AbortSignal.timeout(within)) : Promise.resolve();
    const incomplete = await learning.then(() => undefined, messageOf);
    const askers = new CredentialFilter();
    for (const [value, standIn] of values) askers.hide(value, standIn);
    return { texts: texts.map((text) => askers.apply(text, known)), incomplete };
  };
