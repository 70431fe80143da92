import type { V1APIService, V1CustomResourceDefinition } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import { ApiError, type Api } from '../../kube/api.ts';
import { Discovery, isBuiltInGroup, qualifiedPlural, resourcePath, type Resource } from '../../kube/discovery.ts';
import type { KubeObject, Raw } from '../../kube/objects.ts';
import { storedVersionOf } from '../../readiness/expectation.ts';
import { sourceOfKind } from '../entry.ts';
import { catchUpAndNote } from '../readers.ts';
import { discoveryName } from '../recording.ts';
import type { Notes, Reader, Scope, Source } from '../source.ts';
import { watchedSource } from '../watched-source.ts';

type Definition = Raw<V1CustomResourceDefinition>;

/** Watches every kind that the server serves, from the moment that it does. Its own entries are those kinds. */
export const objects: Source<Resource> = {
  name: discoveryName,
  open: (api, notes, scope) => new Kinds(api, notes, scope),
};

const builtIn = (group: string, kind: string, namespaced: boolean): Resource => {
  const singular = kind.toLowerCase();
  const apiVersion = group ? `${group}/v1` : 'v1';
  return {
    group,
    version: 'v1',
    apiVersion,
    kind,
    plural: `${singular}s`,
    singular,
    shortNames: [],
    namespaced,
    verbs: [],
  };
};

const definitions = builtIn('apiextensions.k8s.io', 'CustomResourceDefinition', false);

/** Watched from the first moment, and whatever discovery says. */
const essential = [builtIn('', 'Pod', true), builtIn('', 'Namespace', false), definitions];

/** Leases only tick, these Events are the core group's again, and Secrets have sources of their own. */
const leftOut = ['leases.coordination.k8s.io', 'events.events.k8s.io', 'secrets'];

// A conversion webhook or an aggregated API that does not answer must not hold up the other kinds.
const kindDeadline = 4000;

interface KindWatch {
  resource: Resource;
  notes: Notes<KubeObject>;
  reader: Reader;
  stop: AbortController;
}

class Kinds implements Reader {
  readonly #api: Api;
  readonly #notes: Notes<Resource>;
  readonly #scope: Scope;
  readonly #watches = new Map<string, KindWatch>();
  /** By the uid of their CRD, which tells of a kind sooner than discovery does. */
  readonly #defined = new Map<string, Resource>();
  readonly #inTurn = pLimit(1);
  #following: AbortSignal | undefined;

  constructor(api: Api, notes: Notes<Resource>, scope: Scope) {
    this.#api = api;
    this.#notes = notes;
    this.#scope = scope;
    for (const resource of essential) this.#watch(resource);
    scope.listen<Definition>({ name: sourceOfKind(qualifiedPlural(definitions)) }, (entry) => {
      if (entry.type === 'seen' || entry.type === 'gone')
        this.#define(entry.key, 'data' in entry ? entry.data : undefined);
    });
    scope.listen<Raw<V1APIService>>({ name: sourceOfKind('apiservices.apiregistration.k8s.io') }, (entry) => {
      // Discovery learns of an aggregated API's kinds a moment after it is available.
      if (entry.type === 'seen' && entry.data.spec?.service) setTimeout(() => void this.#rediscover(), 1000).unref();
    });
  }

  async follow(signal: AbortSignal): Promise<void> {
    this.#following = signal;
    for (const { reader, stop } of this.#watches.values()) void reader.follow(AbortSignal.any([signal, stop.signal]));
    await this.#scope.started;
    await this.#rediscover();
  }

  async catchUp(signal: AbortSignal): Promise<void> {
    const catchUp = ({ resource, reader, notes }: KindWatch) => {
      const deadline = isBuiltInGroup(resource.group) ? [] : [AbortSignal.timeout(kindDeadline)];
      return catchUpAndNote(reader, notes, AbortSignal.any([signal, ...deadline]));
    };
    const first = essential.flatMap((each) => this.#watches.get(qualifiedPlural(each)) ?? []);
    await Promise.all(first.map(catchUp));
    try {
      await this.#discover(signal);
    } finally {
      await pLimit(16).map(
        [...this.#watches.values()].filter((each) => !first.includes(each)),
        catchUp,
      );
    }
  }

  async #rediscover(): Promise<void> {
    const signal = this.#following;
    if (!signal || signal.aborted) return;
    try {
      await this.#discover(signal);
      this.#notes.readable();
    } catch (error) {
      this.#notes.unreadable(error);
      setTimeout(() => void this.#rediscover(), 5000).unref();
    }
  }

  #discover(signal: AbortSignal): Promise<void> {
    return this.#inTurn(async () => {
      const { resources, stale } = await new Discovery(this.#api).refresh(signal);
      // The server's preferred version comes first. A CRD's stored one needs no conversion.
      const all = [...resources.toReversed(), ...this.#defined.values()];
      const served = new Map(all.map((resource) => [qualifiedPlural(resource), resource]));
      for (const [name, resource] of served) {
        this.#notes.seen(name, resource);
        // What cannot be watched is computed, not stored.
        if (resource.verbs.includes('watch') && !leftOut.includes(name)) this.#watch(resource);
      }
      for (const [name, { resource }] of this.#watches)
        if (!served.has(name) && !isBuiltInGroup(resource.group) && !stale.includes(resource.apiVersion))
          this.#unwatch(name);
    });
  }

  #define(uid: string, definition: Definition | undefined): void {
    const [earlier, resource] = [this.#defined.get(uid), definition && resourceOf(definition)];
    this.#defined.delete(uid);
    if (resource) {
      this.#defined.set(uid, resource);
      this.#notes.seen(qualifiedPlural(resource), resource);
      this.#watch(resource);
    } else if (earlier) this.#unwatch(qualifiedPlural(earlier));
  }

  #watch(resource: Resource): void {
    const name = qualifiedPlural(resource);
    const earlier = this.#watches.get(name);
    if (earlier?.resource.version === resource.version) return;
    earlier?.stop.abort();
    const source = kindSource(resource);
    const own = this.#scope.notesOf(source);
    // Its CRD has just gone, and its objects with that.
    const isUnserved = (error: unknown) => error instanceof ApiError && error.code === 404;
    const notes = {
      ...own,
      unreadable: (error: unknown) => (isUnserved(error) ? own.readable() : own.unreadable(error)),
    };
    const watch = { resource, notes, reader: source.open(this.#api, notes, this.#scope), stop: new AbortController() };
    this.#watches.set(name, watch);
    if (this.#following) void watch.reader.follow(AbortSignal.any([this.#following, watch.stop.signal]));
  }

  #unwatch(name: string): void {
    const watch = this.#watches.get(name);
    this.#watches.delete(name);
    watch?.stop.abort();
    watch?.notes.all(new Map());
    watch?.notes.readable();
    this.#notes.gone(name);
  }
}

const kindSource = (resource: Resource): Source<KubeObject> =>
  watchedSource({
    name: sourceOfKind(qualifiedPlural(resource)),
    path: resourcePath(resource),
    isPlentiful: resource.kind === 'Event' || undefined,
    backsOff: !essential.includes(resource),
    // The items of a list lack these.
    complete: (object: KubeObject) => ({ apiVersion: resource.apiVersion, kind: resource.kind, ...object }),
  });

/** Undefined until the kind is served. */
function resourceOf(definition: Definition): Resource | undefined {
  const { group, names, scope } = definition.spec;
  const isServed = definition.status?.conditions?.some(
    ({ type, status }) => type === 'Established' && status === 'True',
  );
  const version = storedVersionOf(definition)?.name;
  if (!isServed || !version) return undefined;
  const { kind, plural, singular = kind.toLowerCase(), shortNames = [], categories } = names;
  const verbs = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'];
  return {
    group,
    version,
    apiVersion: `${group}/${version}`,
    kind,
    plural,
    singular,
    shortNames,
    categories,
    namespaced: scope === 'Namespaced',
    verbs,
  };
}
