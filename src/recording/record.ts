import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import { messageOf } from '../base/errors.ts';
import { NotYet, poll } from '../base/poll.ts';
import type { Environment } from '../base/world.ts';
import { CredentialFilter } from '../credentials/filter.ts';
import { serveFilter, type FilterAnswer, type FilterRequest } from '../credentials/socket.ts';
import { sessionTarget } from '../kube/target.ts';
import { openSession, type Session } from '../session/session.ts';
import { closeRequest, openRequests, purposeOf, requestSignal } from './recorder-process.ts';
import { Censor } from './censor.ts';
import { filterSocket } from './cluster-filter.ts';
import { openIntake, type Intake } from './intake.ts';
import { JournalWriter } from './journal-writer.ts';
import { journalPath } from './journal.ts';
import { sourcesFor } from './sources/sources.ts';

/** The recorder's whole life: it follows every source, and answers requests, until the session's folder is gone. */
export async function record(env: Environment, session: Session): Promise<void> {
  const { folder } = session;
  const over = new AbortController();
  const censor = new Censor(env, session);
  const intake = openIntake(sessionTarget(session).api, {
    env,
    session,
    censor,
    sources: sourcesFor({ session }),
    started: startIsOver(session, over.signal),
    async keep(entries) {
      journal.add(entries);
      await journal.thin().catch(console.warn);
    },
  });
  // Before the journal, which tells others that the recorder has started. Without the socket, they read the cluster.
  await serveFilter(filterSocket(session), answerWith(censor, intake)).catch(console.warn);
  const journal = new JournalWriter(journalPath(folder));
  const following = intake.follow(over.signal);

  // Requests that arrive during one catch-up share the next.
  const inTurn = pLimit(1);
  async function answer(): Promise<void> {
    const requests = openRequests(folder);
    if (requests.length === 0) return;
    await intake.catchUp(over.signal, requests.map(purposeOf), () => journal.caughtUp(requests));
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
  const check = () => (openSession(folder).state === 'ready' ? Promise.resolve() : Promise.reject(new NotYet()));
  await poll({ within: 60_000, every: 100, signal }, check).catch(() => undefined);
}

const answerWith =
  (censor: Censor, intake: Intake) =>
  async ({ texts, values, within, onlyPublic, ...sort }: FilterRequest): Promise<FilterAnswer> => {
    const learning = within > 0 ? intake.learn(AbortSignal.timeout(within)) : Promise.resolve();
    const incomplete = await learning.then(() => undefined, messageOf);
    const askers = new CredentialFilter();
    for (const [value, standIn] of values) askers.hide(value, standIn);
    const filtered = (text: string) => askers.apply(text, { other: censor.filter, ...sort });
    if (!onlyPublic) return { texts: texts.map(filtered), incomplete };
    return {
      texts: texts.map((text) => censor.onlyPublic(onlyPublic === 'names' ? text : filtered(text))),
      incomplete: incomplete ?? censor.incomplete,
    };
  };
