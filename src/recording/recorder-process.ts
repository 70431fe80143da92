import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { NotYet, poll } from '../base/poll.ts';
import { entryPoint } from '../base/process.ts';
import type { World } from '../base/world.ts';
import { backgroundLog, isBackgroundRunning, signalBackground, startBackground } from '../session/background.ts';
import type { Session } from '../session/session.ts';
import { journalPath } from './journal.ts';
import { catchUpDeadline } from './readers.ts';
import type { Purpose } from './source.ts';

export const recorderName = 'recorder';

export const wasRecorderStarted = ({ folder }: Session): boolean => existsSync(backgroundLog(folder, recorderName));

/** Resolves once the session has its one recorder, unless its guards are off. It outlives this process. */
export async function startRecorder(world: World, session: Session): Promise<void> {
  if (session.guards === 'off' || wasRecorderStarted(session)) return;
  const { folder } = session;
  // V8 lets its young generation grow to a size that suits a busy server, not a process that mostly waits.
  const node = [process.execPath, '--max-semi-space-size=2'] as const;
  await startBackground(world, folder, recorderName, [...node, entryPoint('recorder'), folder]);
  await waitForRecorder(world, folder, 60_000, () => existsSync(journalPath(folder)));
}

/** Tells the recorder to look for requests. Unlike SIGUSR2, it does not end a process that is not listening yet. */
export const requestSignal = 'SIGURG';

/** A request to catch up is a file, which the recorder removes once the journal holds the answer. */
const requestsIn = (folder: string): string => join(folder, 'recorder-requests');

export const openRequests = (folder: string): string[] =>
  existsSync(requestsIn(folder)) ? readdirSync(requestsIn(folder)) : [];

export const purposeOf = (request: string): Purpose => (request.startsWith('causes-') ? 'causes' : 'guards');

export const closeRequest = (folder: string, name: string) => rmSync(join(requestsIn(folder), name), { force: true });

/** Has the recorder read up to now. `answering` ends with the reason why the journal will hold no answer, if any. */
export function askRecorder(world: World, { folder }: Session, purpose: Purpose = 'guards') {
  const request = `${purpose}-${randomUUID()}`;
  mkdirSync(requestsIn(folder), { recursive: true });
  writeFileSync(join(requestsIn(folder), request), '');
  signalBackground(folder, recorderName, requestSignal);
  // It may have to finish a catch-up for somebody else first.
  const within = 2 * catchUpDeadline + 2000;
  const answering = waitForRecorder(world, folder, within, () => !openRequests(folder).includes(request)).then(
    () => undefined,
    (error: unknown) => {
      closeRequest(folder, request);
      world.signal.throwIfAborted();
      return messageOf(error);
    },
  );
  return { request, answering };
}

async function waitForRecorder(world: World, folder: string, within: number, isDone: () => boolean): Promise<void> {
  const isFatal = (error: unknown) => !(error instanceof NotYet);
  await poll({ within, every: 15, signal: world.signal, isFatal }, () => {
    if (isDone()) return Promise.resolve();
    if (isBackgroundRunning(folder, recorderName)) throw new NotYet('the recorder does not answer');
    throw new Error(`the recorder is not running: ${causeOfDeath(folder)}`);
  });
}

function causeOfDeath(folder: string): string {
  const log = backgroundLog(folder, recorderName);
  if (!existsSync(log)) return 'it was never started';
  return /^[\w ]*error\b.{0,300}/im.exec(readFileSync(log, 'utf8'))?.[0] ?? 'something killed it';
}
