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
import type { Resource } from '../kube/discovery.ts';
import { fixedPhrase, isQuotingController } from '../kube/flux-phrases.ts';
import type { KubeObject, Raw } from '../kube/objects.ts';
import { secretEnvOfPod } from '../kube/secrets.ts';
import type { Session } from '../session/session.ts';
import { isCustomKind, mapEntryTexts } from './entry-texts.ts';
import { kindOfSource, objectKey, type SourceEntry } from './entry.ts';
import { discoveryName } from './recording.ts';
import { whyNoQuotes } from './source.ts';
import type { RequestsOfOne } from './sources/audit-event.ts';
import { requests } from './sources/requests.ts';
import { secrets } from './sources/secrets.ts';
import { Versions } from './versions.ts';

/** In characters of the values that are held in order to be removed. */
const memoryLimit = 256 * mebibyte;

const serviceHost = /^([a-z0-9-]+)(?:\.[a-z0-9-]+(?:\.svc(?:\.cluster\.local)?)?)?(?::\d+)?$/;

/** A Secret's data is stand-ins by now, which must stay the base64 that they are. */
const standInsOf = ({ source, data }: { source: string; data: unknown }): Fields =>
  source === secrets.name ? { data: (data as Fields).data } : {};

const withoutStandIns = ({ source, data }: { source: string; data: unknown }): Fields =>
  source === secrets.name ? { ...(data as Fields), data: undefined } : (data as Fields);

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
    const kind = kindOfSource(entry.source);
    if (!('data' in entry)) return mapEntryTexts(entry, filtered);
    if (entry.source === requests.name) return { ...entry, data: this.#shownRequests(entry.data as RequestsOfOne) };
    if (kind === undefined) return mapEntryTexts(entry, filtered);
    const data = mapObjectStrings(withoutStandIns(entry), isCustomKind(kind), {
      value: (text, label) =>
        this.#isPassword(text, label) ? removed : (outside?.hide(filtered(text)) ?? filtered(text)),
      message: filtered,
      key: (text) => outside?.hideOdd(text) ?? text,
    });
    return { ...entry, data: { ...data, ...standInsOf(entry) } };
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
    const decoded = Object.entries(secret.data ?? {}).map(
      ([key, value]) => [key, Buffer.from(value, 'base64').toString()] as const,
    );
    for (const [key, value] of decoded) if (looksSecret(key) && serviceHost.test(value)) this.#passwords.add(value);
    if (!this.incomplete) this.filter.hideAll(secretValuesOf(secret));
    if (this.filter.outside) this.#unlearnt.push(secret);
    const data = Object.entries(secret.data ?? {}).map(([key, value]) => [
      key,
      btoa(this.#outside.standInFor(`Secret ${value}`)),
    ]);
    return { ...secret, data: secret.data && (Object.fromEntries(data) as Record<string, string>) };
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
    if (!('data' in entry)) return;
    const kind = kindOfSource(entry.source);
    const learn = (text: string, label = '') => {
      if (looksSecret(label)) outside.learnPassword(text);
      outside.learn(text);
      return text;
    };
    const message = (text: string) => outside.hideRefused(text);
    if (kind)
      mapObjectStrings(withoutStandIns(entry), isCustomKind(kind), {
        value: learn,
        message,
        key: (key) => (outside.learnOdd(key), key),
      });
    if (entry.source !== requests.name) return;
    for (const { query = '', failure } of (entry.data as RequestsOfOne).requests) {
      outside.learnOdd(unescape(query.replaceAll('+', ' ')));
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
        return {
          ...request,
          query: query
            ?.split('&')
            .map((parameter) => shownParameter(unescape(parameter.replaceAll('+', ' '))))
            .join('&'),
          failure: failure && { ...failure, message: message && shown(message, false) },
        };
      }),
    };
  }
}
