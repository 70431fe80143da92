import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf } from '../base/errors.ts';
import type { World } from '../base/world.ts';
import { filterFor, type CredentialFilter, type TextSort } from '../credentials/filter.ts';
import { mapTexts, textsOf } from '../credentials/plain-data.ts';
import { askFilter, type FilterAnswer, type FilterRequest } from '../credentials/socket.ts';
import type { Api } from '../kube/api.ts';
import { listSecretValues } from '../kube/secrets.ts';
import { sessionTarget } from '../kube/target.ts';
import { hasApiAnswered, type Session } from '../session/session.ts';

/** The recorder listens here. The file outlasts it, and so shows that values were lost. */
export const filterSocket = ({ folder }: Session): string => join(folder, 'filter.sock');

export interface Filtering<T> extends TextSort {
  /** Finds the texts in the data. Default: every string that is no name. */
  map?: (data: T, change: (text: string) => string) => T;
}

export interface Filtered<T> {
  data: T;
  /** Why values may be missing from the filter. No log that was read just now may be quoted then. */
  incomplete?: string;
}

interface Cluster {
  session?: Session;
  /** Without it, nothing is listed. */
  api?: Api;
  /** How long the recorder may take over a short text. */
  patience?: number;
}

/** Removes a cluster's credentials and hidden values: the recorder does, and where there is none, the cluster is read. */
export class ClusterFilter {
  readonly #own: CredentialFilter;
  readonly #cluster: Cluster;

  /** `own` has what only this process knows. */
  constructor(own: CredentialFilter, cluster: Cluster) {
    this.#own = own;
    this.#cluster = cluster;
  }

  /**
   * Filters every string of plain data that is no name, in one round trip, and never rejects. It first takes up to
   * `within` to learn of the newest Secrets; with 0, those that are known will do.
   */
  apply<T>(data: T, within: number, { map = mapTexts, ...sort }: Filtering<T> = {}): Promise<Filtered<T>> {
    return replaced(data, map, (texts) => this.#filter(texts, Math.ceil(within), sort));
  }

  async #filter(texts: string[], within: number, sort: TextSort): Promise<FilterAnswer> {
    const { session, api, patience = briefPatience } = this.#cluster;
    const hasRecorder = session !== undefined && existsSync(filterSocket(session));
    let incomplete: string | undefined;
    const attempt = (learn: (api: Api, signal: AbortSignal) => Promise<unknown>) =>
      api && within > 0
        ? learn(api, AbortSignal.timeout(within)).catch((error: unknown) => (incomplete ??= messageOf(error)))
        : undefined;
    const listSecrets = () => attempt(async (api, signal) => this.#own.hideAll(await listSecretValues(api, signal)));
    if (hasRecorder) {
      // This recorder reads no Secret.
      if (session.withoutLogs) await listSecrets();
      const deadline = AbortSignal.timeout(Math.ceil(within + patience + timeToFilter(texts)));
      try {
        const asked = { texts, values: this.#own.values, within, ...sort };
        const answer = await askFilter(filterSocket(session), asked, deadline);
        return { ...answer, incomplete: incomplete ?? answer.incomplete };
      } catch (error) {
        const state = codeOf(error) === 'ECONNREFUSED' ? 'is not running' : 'does not answer';
        incomplete ??= `the recorder, which knows the values of deleted Secrets, ${state}`;
      }
    }
    // Reading every kind takes too long for a line of progress, which may not wait.
    if (within < timeToReadObjects) await listSecrets();
    else
      await attempt(async (api, signal) =>
        (await import('./learn-values.ts')).learnValues(api, session, this.#own, signal),
      );
    return { texts: texts.map((text) => this.#own.apply(text, sort)), incomplete };
  }
}

/** The data with only public words. Nothing but the recorder knows those, so this rejects where it cannot answer in full. */
export async function withOnlyPublicWords<T>(
  { env, signal }: World,
  session: Session,
  data: T,
  { map, onlyPublic }: Required<Pick<Filtering<T>, 'map'> & Pick<FilterRequest, 'onlyPublic'>>,
): Promise<T> {
  const asked = { values: filterFor(env).values, within: 0, onlyPublic };
  const answer = await replaced(data, map, (texts) =>
    askFilter(filterSocket(session), { ...asked, texts }, signal).catch((error: unknown) => {
      throw new Error('the recorder does not answer', { cause: error });
    }),
  );
  if (answer.incomplete) throw new Error(answer.incomplete);
  return answer.data;
}

async function replaced<T>(data: T, map: Required<Filtering<T>>['map'], ask: (all: string[]) => Promise<FilterAnswer>) {
  const texts = textsOf(data, map);
  const answer = await ask(texts);
  const shown = new Map(texts.map((text, index) => [text, answer.texts[index]]));
  return { data: map(data, (text) => shown.get(text) ?? ''), incomplete: answer.incomplete };
}

const timeToReadObjects = 3000;

const briefPatience = 3000;

/** On a starved runner the recorder can take seconds, and without its answer the causes and the report are lost. */
export const patienceForDiagnostics = (cancel: AbortSignal): number => (cancel.aborted ? briefPatience : 15_000);

/** Two seconds for each megabyte. */
const timeToFilter = (texts: string[]): number => texts.reduce((sum, { length }) => sum + length, 0) / 500;

/** For what reads no logs of its own, and so leaves alone the Secrets of a cluster that is somebody else's. */
export function sessionFilter(own: CredentialFilter, session: Session | undefined, patience?: number): ClusterFilter {
  try {
    const mayList = session && hasApiAnswered(session) && !session.withoutLogs;
    return new ClusterFilter(own, { session, patience, api: mayList ? sessionTarget(session).api : undefined });
  } catch {
    return new ClusterFilter(own, { session, patience }); // Its kubeconfig is gone.
  }
}

/** The data without credentials. Call it before the session ends: the recorder's memory ends with it. */
export async function withoutCredentials<T>(world: World, session: Session | undefined, data: T): Promise<T> {
  if (textsOf(data).length === 0) return data;
  return (await sessionFilter(filterFor(world.env), session).apply(data, timeToLearn(world.signal))).data;
}

/** After a signal, the few seconds that are left belong to the clean-up. */
export const timeToLearn = (cancel: AbortSignal): number => (cancel.aborted ? 1000 : 3000);
