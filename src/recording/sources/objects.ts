import type { V1APIService, V1CustomResourceDefinition } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import { ApiError, type Api } from '../../kube/api.ts';
import { Discovery, isBuiltInGroup, qualifiedPlural, resourcePath, type Resource } from '../../kube/discovery.ts';
import type { KubeObject, Raw } from '../../kube/objects.ts';
import { secretsPath, withoutHelmRecords } from '../../kube/secrets.ts';
import { storedVersionOf } from '../../readiness/expectation.ts';
import { sourceOfKind } from '../entry.ts';
import { catchUpAndNote } from '../readers.ts';
import { discoveryName } from '../recording.ts';
import type { Notes, Reader, Scope, Source } from '../source.ts';
import { watchedSource } from '../watched-source.ts';

type Definition = Raw<V1CustomResourceDefinition>;

/** Watches every kind that the server serves, from the moment that it does. Its own entries are those kinds. */
export const objects: Source<Resource> = { name: discoveryName, open: openKinds };

/** The censor learns their values, and keeps only their keys and whether a value has changed. */
export const secrets = watchedSource({
  name: sourceOfKind('secrets'),
  path: secretsPath,
  fieldSelector: withoutHelmRecords,
  complete: (secret) => ({ apiVersion: 'v1', kind: 'Secret', ...secret }),
});

type Names = Pick<Resource, 'kind'> & Partial<Resource>;

function resourceOf(group: string, version: string, names: Names, namespaced: boolean): Resource {
  const { kind, singular = kind.toLowerCase(), plural = `${singular}s`, shortNames = [], categories } = names;
  const apiVersion = group ? `${group}/${version}` : version;
  const verbs = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'];
  return { group, version, apiVersion, kind, plural, singular, shortNames, categories, namespaced, verbs };
}

/** Undefined until the kind is served. */
function definedBy(definition: Definition): Resource | undefined {
  const { spec, status } = definition;
  const version = storedVersionOf(definition)?.name;
  const isServed = status?.conditions?.some(({ type, status }) => type === 'Established' && status === 'True');
  return isServed && version ? resourceOf(spec.group, version, spec.names, spec.scope === 'Namespaced') : undefined;
}

const definitions = resourceOf('apiextensions.k8s.io', 'v1', { kind: 'CustomResourceDefinition' }, false);

/** Watched from the first moment, and whatever discovery says. */
const essential = [...['Pod', 'Namespace'].map((kind) => resourceOf('', 'v1', { kind }, kind === 'Pod')), definitions];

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

function openKinds(api: Api, kinds: Notes<Resource>, scope: Scope): Reader {
  const watches = new Map<string, KindWatch>();
  /** By the uid of their CRD, which tells of a kind sooner than discovery does. */
  const defined = new Map<string, Resource>();
  const inTurn = pLimit(1);
  let following: AbortSignal | undefined;
  const start = ({ reader, stop }: KindWatch) => following && reader.follow(AbortSignal.any([following, stop.signal]));

  essential.forEach(watch);
  scope.listen<Definition>({ name: sourceOfKind(qualifiedPlural(definitions)) }, (entry) => {
    if (entry.type !== 'seen' && entry.type !== 'gone') return;
    const earlier = defined.get(entry.key);
    const resource = 'data' in entry && definedBy(entry.data);
    defined.delete(entry.key);
    if (resource) {
      defined.set(entry.key, resource);
      kinds.seen(qualifiedPlural(resource), resource);
      watch(resource);
    } else if (earlier) unwatch(qualifiedPlural(earlier));
  });
  scope.listen<Raw<V1APIService>>({ name: sourceOfKind('apiservices.apiregistration.k8s.io') }, (entry) => {
    // Discovery learns of an aggregated API's kinds a moment after it is available.
    if (entry.type === 'seen' && entry.data.spec?.service) setTimeout(() => void rediscover(), 1000).unref();
  });

  async function rediscover(): Promise<void> {
    if (!following || following.aborted) return;
    await inTurn(discover, following).then(kinds.readable, (error: unknown) => {
      kinds.unreadable(error);
      setTimeout(() => void rediscover(), 5000).unref();
    });
  }

  async function discover(signal: AbortSignal): Promise<void> {
    const { resources, stale } = await new Discovery(api).refresh(signal);
    // The server's preferred version comes first. A CRD's stored one needs no conversion.
    const served = new Map(
      [...resources.toReversed(), ...defined.values()].map((each) => [qualifiedPlural(each), each]),
    );
    for (const [name, resource] of served) {
      kinds.seen(name, resource);
      // What cannot be watched is computed, not stored.
      if (resource.verbs.includes('watch') && !leftOut.includes(name)) watch(resource);
    }
    for (const [name, { resource }] of watches)
      if (!served.has(name) && !isBuiltInGroup(resource.group) && !stale.includes(resource.apiVersion)) unwatch(name);
  }

  function watch(resource: Resource): void {
    const name = qualifiedPlural(resource);
    const { apiVersion, kind } = resource;
    if (watches.get(name)?.resource.version === resource.version) return;
    watches.get(name)?.stop.abort();
    const source = watchedSource({
      name: sourceOfKind(name),
      path: resourcePath(resource),
      isPlentiful: kind === 'Event' || undefined,
      backsOff: !essential.includes(resource),
      // The items of a list lack these.
      complete: (object) => ({ apiVersion, kind, ...object }),
    });
    const own = scope.notesOf<KubeObject>(source);
    // Its CRD has just gone, and its objects with that.
    const unreadable = (error: unknown) =>
      error instanceof ApiError && error.code === 404 ? own.readable() : own.unreadable(error);
    const notes = { ...own, unreadable };
    const opened = { resource, notes, reader: source.open(api, notes, scope), stop: new AbortController() };
    watches.set(name, opened);
    void start(opened);
  }

  function unwatch(name: string): void {
    const { stop, notes } = watches.get(name) ?? {};
    watches.delete(name);
    stop?.abort();
    notes?.all(new Map());
    notes?.readable();
    kinds.gone(name);
  }

  return {
    async follow(signal) {
      following = signal;
      for (const each of watches.values()) void start(each);
      await scope.started;
      await rediscover();
    },
    async catchUp(signal) {
      const catchUp = ({ resource, reader, notes }: KindWatch) => {
        const deadline = isBuiltInGroup(resource.group) ? [] : [AbortSignal.timeout(kindDeadline)];
        return catchUpAndNote(reader, notes, AbortSignal.any([signal, ...deadline]));
      };
      const first = essential.flatMap((each) => watches.get(qualifiedPlural(each)) ?? []);
      const others = () => [...watches.values()].filter((each) => !first.includes(each));
      await Promise.all(first.map(catchUp));
      await inTurn(discover, signal).finally(() => pLimit(16).map(others(), catchUp));
    },
  };
}
