import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import type { Environment } from '../base/world.ts';
import { sessionTarget } from '../kube/target.ts';
import type { Session } from '../session/session.ts';
import { createJournal, journalPath } from './journal.ts';
import { openReaders } from './readers.ts';
import { closeRequest, openRequests, purposeOf, requestSignal } from './requests.ts';
import type { Source } from './source.ts';

/** The recorder's whole life: it follows every source, and answers requests, until the session's folder is gone. */
export async function record(env: Environment, session: Session, sources: Source<unknown>[]): Promise<void> {
  const { folder } = session;
  const over = new AbortController();
  const journal = createJournal(journalPath(folder), sources);
  const readers = openReaders(sessionTarget(session).api, sources, (entry) => journal.add(entry), { env, session });
  const following = readers.follow(over.signal);

  // Requests that arrive during one catch-up share the next.
  const inTurn = pLimit(1);
  async function answer(): Promise<void> {
    const requests = openRequests(folder);
    if (requests.length === 0) return;
    await readers.catchUp(over.signal, purposeOf(requests));
    journal.caughtUp(requests);
    for (const request of requests) closeRequest(folder, request);
  }
  process.on(requestSignal, () => void inTurn(answer));
  void inTurn(answer);

  setInterval(() => existsSync(journalPath(folder)) || over.abort(), 5000).unref();
  await following;
}
