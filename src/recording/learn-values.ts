import type { CredentialFilter } from '../credentials/filter.ts';
import type { Api } from '../kube/api.ts';
import { unreadSecrets } from '../kube/secrets.ts';
import type { Session } from '../session/session.ts';
import { Censor } from './censor.ts';
import type { SourceEntry } from './entry.ts';
import { openReaders } from './readers.ts';
import { objects, secrets } from './sources/objects.ts';

const censors = new WeakMap<CredentialFilter, Censor>();

/** For a process with no recorder to ask: tells its filter of the values in the objects that there are now. */
export async function learnValues(
  api: Api,
  session: Session | undefined,
  filter: CredentialFilter,
  signal: AbortSignal,
): Promise<void> {
  const censor = censors.get(filter) ?? new Censor(process.env, session, filter);
  censors.set(filter, censor);
  const entries: SourceEntry[] = [];
  await Promise.all([
    openReaders(api, [objects, secrets], (entry) => entries.push(entry)).catchUp(signal),
    censor.readCommit(),
  ]);
  censor.learn(entries);
  const last = entries.findLast(({ source }) => source === secrets.name);
  if (last?.type === 'unreadable') throw unreadSecrets(last.reason);
  if (censor.incomplete) throw new Error(censor.incomplete);
}
