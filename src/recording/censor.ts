import { unescape } from 'node:querystring';
import type { V1Secret } from '@kubernetes/client-node';
import type { Fields } from '../base/fields.ts';
import { mebibyte } from '../base/user-file.ts';
import type { Environment } from '../base/world.ts';
import { CommittedWords } from '../credentials/committed-words.ts';
import { filterFor, type CredentialFilter } from '../credentials/filter.ts';
import { secretValuesOf } from '../credentials/known-secrets.ts';
import { removed, shortestLiteral } from '../credentials/literal-remover.ts';
import { mapObjectStrings } from '../credentials/object-strings.ts';
import { OutsideValues } from '../credentials/outside-values.ts';
import { PublicWords } from '../credentials/public-words.ts';
import { looksSecret } from '../credentials/redaction.ts';
import { learnSecretParts } from '../credentials/secret-parts.ts';
import { isCustomKind, type Resource } from '../kube/discovery.ts';
import { fixedPhrase, isQuotingController } from '../kube/flux-phrases.ts';
import type { KubeObject, Raw } from '../kube/objects.ts';
import { secretEnvOfPod } from '../kube/secrets.ts';
import type { Session } from '../session/session.ts';
import { mapEntryTexts } from './entry-texts.ts';
import { kindOfSource, objectKey, type SourceEntry } from './entry.ts';
import { discoveryName } from './recording.ts';
import { whyNoQuotes } from './source.ts';
import type { RequestsOfOne } from './sources/audit-event.ts';
import { secrets } from './sources/objects.ts';
import { requests } from './sources/requests.ts';
import { Versions } from './versions.ts';

/** In characters of the values that are held in order to be removed. */
const memoryLimit = 256 * mebibyte;

const decoded = (query: string): string => unescape(query.replaceAll('+', ' '));

const serviceHost = /^([a-z0-9-]+)(?:\.[a-z0-9-]+(?:\.svc(?:\.cluster\.local)?)?)?(?::\d+)?$/;

/** Undefined unless the entry has an object. A Secret's data is stand-ins by now, which must stay the base64 that they are. */
function mapObject(entry: SourceEntry, roles: Parameters<typeof mapObjectStrings>[2]): Fields | undefined {
  const kind = kindOfSource(entry.source);
  if (!kind || !('data' in entry)) return undefined;
  const object = entry.data as Fields;
  if (entry.source !== secrets.name) return mapObjectStrings(object, isCustomKind(kind), roles);
  return { ...mapObjectStrings({ ...object, data: undefined }, false, roles), data: object.data };
}

/** Decides what of the sources' entries may be kept and shown. It first learns from them, and so may later ones. */
export class Censor {
  readonly filter: CredentialFilter;
  readonly #committed: CommittedWords;
  readonly #outside: OutsideValues;
  readonly #versions: Versions;
  readonly #services = new Set<string>();
  readonly #passwords = new Set<string>();
  /** Secrets whose parts wait for the names that came with them. */
  readonly #unlearnt: Raw<V1Secret>[] = [];
  readonly #limit: number;
  readonly #needsCommit: boolean;

  constructor(env: Environment, session?: Session, filter = filterFor(env), limit = memoryLimit) {
    this.#committed = new CommittedWords(env, session?.workspace ?? env.GITHUB_WORKSPACE ?? process.cwd());
    this.#outside = new OutsideValues(new PublicWords(this.#committed));
    this.#versions = new Versions(!whyNoQuotes({ session }));
    this.#limit = limit;
    this.#needsCommit = !session?.reveal || session.baselineKey !== undefined;
    this.filter = filter;
    if (!session?.reveal) filter.outside = this.#outside;
    // A Secret often holds the name of a Service, which is no secret, and links a pod's error to that Service.
    filter.spare((value) => !this.#passwords.has(value) && this.#services.has(serviceHost.exec(value)?.[1] ?? ''));
  }

  /** Why values may be missing from the filter, if there is a reason. */
  get incomplete(): string | undefined {
    if (this.filter.size > this.#limit)
      return `the values of the Secrets need more than ${this.#limit / mebibyte} MiB of memory`;
    return this.#outside.isFull ? 'the objects hold too many values that must be hidden' : undefined;
  }

  /** Until it is called, nothing in the repository is public. One at a time. */
  async readCommit(): Promise<void> {
    if (this.#needsCommit) await this.#committed.refresh();
  }

  /** The rule for the values of objects, for any text, and with `reveal` too. */
  onlyPublic(text: string): string {
    return this.#outside.hide(text);
  }

  /** Gives each entry as `shown` takes it, or undefined for one that changes nothing. */
  learn(entries: SourceEntry[]): (SourceEntry | undefined)[] {
    const changes = entries.map((entry) => this.#asChange(entry));
    // A value may name an object that comes after it.
    for (const entry of changes) if (entry) this.#learnNames(entry);
    for (const entry of changes) if (entry && this.filter.outside) this.#learnValues(entry);
    return changes;
  }

  shown(entry: SourceEntry): SourceEntry {
    const { outside } = this.filter;
    const filtered = (text: string) => this.filter.apply(text);
    if (!('data' in entry)) return mapEntryTexts(entry, filtered);
    if (entry.source === requests.name) return { ...entry, data: this.#shownRequests(entry.data as RequestsOfOne) };
    const data = mapObject(entry, {
      value: (text, label) =>
        this.#isPassword(text, label) ? removed : (outside?.hide(filtered(text)) ?? filtered(text)),
      message: filtered,
      key: (text) => outside?.hideOdd(text) ?? text,
    });
    return data ? { ...entry, data } : mapEntryTexts(entry, filtered);
  }

  #asChange(entry: SourceEntry): SourceEntry | undefined {
    if (!kindOfSource(entry.source)) return entry;
    if (entry.type === 'gone') this.#versions.forget(objectKey(entry));
    if (entry.type !== 'seen') return entry;
    let object = entry.data as KubeObject;
    if (object.kind === 'Pod') this.filter.hideAll(secretEnvOfPod(object));
    if (object.kind === 'Service') this.#services.add(object.metadata.name);
    if (entry.source === secrets.name) object = this.#withoutValues(object);
    const version = this.#versions.next(objectKey(entry), object);
    return (
      version && { ...entry, type: version.isWhole ? 'seen' : 'changed', data: version.data, writer: version.writer }
    );
  }

  #withoutValues(secret: Raw<V1Secret>): Raw<V1Secret> {
    const values = Object.entries(secret.data ?? {});
    for (const [key, encoded] of values) {
      const value = Buffer.from(encoded, 'base64').toString();
      if (looksSecret(key) && serviceHost.test(value)) this.#passwords.add(value);
    }
    if (!this.incomplete) this.filter.hideAll(secretValuesOf(secret));
    if (this.filter.outside) this.#unlearnt.push(secret);
    const standIns = values.map(([key, value]) => [key, btoa(this.#outside.standInFor(`Secret ${value}`))] as const);
    return { ...secret, data: secret.data && Object.fromEntries(standIns) };
  }

  #learnNames(entry: SourceEntry): void {
    if (!('data' in entry)) return;
    const name = (text = '') => this.#outside.words.addName(text);
    const kind = kindOfSource(entry.source);
    if (kind)
      mapObjectStrings(entry.data, isCustomKind(kind), { name, value: (text) => text, message: (text) => text });
    else if (entry.source === discoveryName) {
      const { apiVersion, kind, plural, singular } = entry.data as Resource;
      for (const each of [apiVersion, kind, plural, singular]) name(each);
    } else if (entry.source === requests.name) {
      const { by, requests } = entry.data as RequestsOfOne;
      for (const each of requests)
        for (const text of [by.user, each.group, each.version, each.resource, each.namespace, each.name]) name(text);
    }
  }

  #learnValues(entry: SourceEntry): void {
    const outside = this.#outside;
    for (const secret of this.#unlearnt.splice(0)) learnSecretParts(secret, outside);
    const learn = (text: string, label = '') => {
      if (looksSecret(label)) outside.learnPassword(text);
      outside.learn(text);
      return text;
    };
    const message = (text: string) => outside.hideRefused(text);
    mapObject(entry, { value: learn, message, key: (key) => (outside.learnOdd(key), key) });
    if (entry.source !== requests.name || !('data' in entry)) return;
    for (const { query = '', failure } of (entry.data as RequestsOfOne).requests) {
      outside.learnOdd(decoded(query));
      outside.learnOdd(failure?.message ?? '');
      message(failure?.message ?? '');
    }
  }

  #isPassword(text: string, label: string): boolean {
    const isName = this.#outside.words.isName(text);
    return text.length >= shortestLiteral && !isName && !/^(?:true|false)$/i.test(text) && looksSecret(label);
  }

  #shownRequests({ by, requests }: RequestsOfOne): RequestsOfOne {
    const { outside } = this.filter;
    const shown = (text: string, isValue: boolean) => {
      const filtered = this.filter.apply(text);
      return (isValue ? outside?.hide(filtered) : outside?.hideOdd(filtered)) ?? filtered;
    };
    // Its name is the API's own word, unless the parameter is meant for a pod behind a proxy.
    const shownParameter = (parameter: string) => {
      const [name = ''] = /^[a-z]+(?:[A-Z][a-z]+){0,3}=/.exec(parameter) ?? [];
      return shown(name, false) === name && !looksSecret(name.slice(0, -1))
        ? name + shown(parameter.slice(name.length), true)
        : shown(parameter, true);
    };
    const isFlux = isQuotingController(`${by.program} ${by.user}`);
    return {
      by: { ...by, program: shown(by.program, false), agent: by.agent && shown(by.agent, false) },
      requests: requests.map(({ query, failure, ...request }) => {
        const message = isFlux && request.decision !== 'forbid' ? fixedPhrase(failure?.message) : failure?.message;
        const parameters = query?.split('&').map(decoded).map(shownParameter);
        failure &&= { ...failure, message: message && shown(message, false) };
        return { ...request, query: parameters?.join('&'), failure };
      }),
    };
  }
}
