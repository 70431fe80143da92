import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf } from '../base/errors.ts';
import type { World } from '../base/world.ts';
import { filterFor, type CredentialFilter } from '../credentials/filter.ts';
import { mapTexts, textsOf } from '../credentials/plain-data.ts';
import { askFilter, type FilterAnswer } from '../credentials/socket.ts';
import type { Api } from '../kube/api.ts';
import { listSecretValues } from '../kube/secrets.ts';
import { sessionTarget } from '../kube/target.ts';
import { hasApiAnswered, type Session } from '../session/session.ts';

/** A recorder that watches the Secrets listens here. The file outlasts it, and so shows that values were lost. */
export const filterSocket = ({ folder }: Session): string => join(folder, 'filter.sock');

export interface Filtered<T> {
  data: T;
  /** Why values may be missing from the filter. No log that was read just now may be quoted then. */
  incomplete?: string;
}

/** Removes a cluster's credentials: the recorder does, and where none watches the Secrets, they are listed. */
export class ClusterFilter {
  readonly #own: CredentialFilter;
  readonly #cluster: { session?: Session; api?: Api };

  /** `own` has what only this process knows. Without `api`, nothing is listed. */
  constructor(own: CredentialFilter, cluster: { session?: Session; api?: Api }) {
    this.#own = own;
    this.#cluster = cluster;
  }

  /**
   * Filters every string of plain data that is no name, in one round trip, and never rejects. It first takes up to
   * `within` to learn of the newest Secrets; with 0, those that are known will do.
   */
  async apply<T>(data: T, within: number): Promise<Filtered<T>> {
    const texts = textsOf(data);
    const { incomplete, ...answer } = await this.#filter(texts, Math.ceil(within));
    const filtered = new Map(texts.map((text, index) => [text, answer.texts[index]]));
    return { data: mapTexts(data, (text) => filtered.get(text) ?? ''), incomplete };
  }

  async #filter(texts: string[], within: number): Promise<FilterAnswer> {
    const { session, api } = this.#cluster;
    let incomplete: string | undefined;
    if (session && existsSync(filterSocket(session))) {
      const patience = AbortSignal.timeout(within + answerDeadline(texts));
      try {
        return await askFilter(filterSocket(session), { texts, values: this.#own.values, within }, patience);
      } catch (error) {
        const state = codeOf(error) === 'ECONNREFUSED' ? 'is not running' : 'does not answer';
        incomplete = `the recorder, which knows the values of deleted Secrets, ${state}`;
      }
    }
    try {
      if (api && within > 0) this.#own.hideAll(await listSecretValues(api, AbortSignal.timeout(within)));
    } catch (error) {
      incomplete ??= messageOf(error);
    }
    return { texts: texts.map((text) => this.#own.apply(text)), incomplete };
  }
}

/** The recorder may be busy, and gets two more seconds for each megabyte. */
const answerDeadline = (texts: string[]): number =>
  3000 + Math.ceil(texts.reduce((sum, { length }) => sum + length, 0) / 500);

/** For what reads no logs of its own, and so leaves alone the Secrets of a cluster that is somebody else's. */
export function sessionFilter(own: CredentialFilter, session: Session | undefined): ClusterFilter {
  try {
    const mayList = session && hasApiAnswered(session) && !session.withoutLogs;
    return new ClusterFilter(own, { session, api: mayList ? sessionTarget(session).api : undefined });
  } catch {
    return new ClusterFilter(own, { session }); // Its kubeconfig is gone.
  }
}

/** The data without credentials. Call it before the session ends: the recorder's memory ends with it. */
export async function withoutCredentials<T>(world: World, session: Session | undefined, data: T): Promise<T> {
  if (textsOf(data).length === 0) return data;
  return (await sessionFilter(filterFor(world.env), session).apply(data, timeToLearn(world.signal))).data;
}

/** After a signal, the few seconds that are left belong to the clean-up. */
export const timeToLearn = (cancel: AbortSignal): number => (cancel.aborted ? 1000 : 3000);
