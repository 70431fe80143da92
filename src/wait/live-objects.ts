import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import type { Api } from '../kube/api.ts';
import { listFinalizing } from '../kube/finalizing.ts';
import type { KubeObject, Raw } from '../kube/objects.ts';
import { storedVersionOf } from '../readiness/expectation.ts';
import { definitionKind, groupKindOf, readinessOf } from '../readiness/readiness.ts';
import type { SourceEntry } from '../recording/entry.ts';
import { openReaders, type Readers } from '../recording/readers.ts';
import { watchedSource } from '../recording/watched-source.ts';
import { subjectOf } from './family.ts';

interface Kind {
  apiVersion: string;
  kind: string;
  plural: string;
}

interface Watch {
  path: string;
  /** Such as `Deployment.apps`. */
  kind: string;
  readers: Readers;
  objects: Map<string, KubeObject>;
  stop: AbortController;
  /** Why it cannot be read. */
  blind?: string;
}

const builtIn: Kind[] = Object.entries({
  v1: ['Pod', 'Service', 'PersistentVolumeClaim', 'ReplicationController', 'Namespace', 'Node'],
  'apps/v1': ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'],
  'batch/v1': ['Job', 'CronJob'],
  'storage.k8s.io/v1': ['StorageClass'],
  'apiregistration.k8s.io/v1': ['APIService'],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
}).flatMap(([apiVersion, kinds]) =>
  kinds.map((kind) => ({ apiVersion, kind, plural: `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}` })),
);

const pathOf = ({ apiVersion, plural }: Kind): string =>
  `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}/${plural}`;

// A conversion webhook that does not answer must not hold up the other kinds.
const kindDeadline = 4000;

/** All that can be ready or not, kept current by watches until the signal aborts. */
export class LiveObjects {
  readonly #api: Api;
  readonly #signal: AbortSignal;
  readonly #builtIn: Watch[];
  /** By the uid of their CRD. */
  readonly #custom = new Map<string, Watch>();
  readonly #warnings: Watch;
  /** Jobs that their time to live has removed, as they ended: the last of each name. */
  readonly #expired = new Map<string, KubeObject>();
  #finalizing: KubeObject[] = [];

  constructor(api: Api, signal: AbortSignal) {
    this.#api = api;
    this.#signal = signal;
    this.#builtIn = builtIn.map((kind) => this.#watch(kind));
    const event = { apiVersion: 'v1', kind: 'Event', plural: 'events' };
    this.#warnings = this.#watch(event, { fieldSelector: 'type=Warning', isPlentiful: true });
  }

  get objects(): KubeObject[] {
    const watched = this.#watches.flatMap(({ objects }) => [...objects.values()]);
    const all = [...this.#finalizing, ...this.#expired.values(), ...watched];
    return [...new Map(all.map((each) => [each.metadata.uid, each])).values()];
  }

  /** Warning Events, as far as they have come. They only add to a reason. */
  get warnings(): KubeObject[] {
    return [...this.#warnings.objects.values()];
  }

  /** Why some objects may be missing, if there is a reason. */
  get blind(): string | undefined {
    return this.#watches.find(({ blind }) => blind)?.blind;
  }

  /** Reads all that has happened until now. What cannot be read shows in `blind`. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const watches = async () => {
      await Promise.all(this.#builtIn.map(({ readers }) => readers.catchUp(signal, 'causes')));
      await pLimit(16).map([...this.#custom.values()], ({ readers }) =>
        readers.catchUp(AbortSignal.any([signal, AbortSignal.timeout(kindDeadline)]), 'causes'),
      );
    };
    // Some kind cannot be listed wherever one API is down, so that alone does not keep a wait from passing.
    const [{ held }] = await Promise.all([listFinalizing(this.#api, signal), watches()]);
    const watched = new Set(this.#watches.map(({ kind }) => kind));
    this.#finalizing = held.flatMap(({ resource: { apiVersion, kind }, object }) =>
      watched.has(groupKindOf({ apiVersion, kind })) ? [] : { ...object, apiVersion, kind },
    );
  }

  get #watches(): Watch[] {
    return [...this.#builtIn, ...this.#custom.values()];
  }

  #watch({ apiVersion, kind, plural }: Kind, options?: { fieldSelector: string; isPlentiful: true }): Watch {
    const path = pathOf({ apiVersion, kind, plural });
    const whole = (object: KubeObject) => ({
      ...object,
      apiVersion,
      kind,
      metadata: { ...object.metadata, managedFields: undefined },
    });
    const source = watchedSource({ name: plural, path, complete: whole, backsOff: true, ...options });
    const watch: Watch = {
      path,
      kind: groupKindOf({ apiVersion, kind }),
      objects: new Map(),
      stop: new AbortController(),
      blind: `${plural} have not been read yet`,
      readers: openReaders(this.#api, [source], (entry) => this.#note(watch, plural, entry as SourceEntry<KubeObject>)),
    };
    void watch.readers.follow(AbortSignal.any([this.#signal, watch.stop.signal]));
    return watch;
  }

  #note(watch: Watch, plural: string, entry: SourceEntry<KubeObject>): void {
    if (entry.type === 'readable') watch.blind = undefined;
    if (entry.type === 'unreadable') watch.blind = `${plural}: ${entry.reason}`;
    if (entry.type !== 'seen' && entry.type !== 'gone') return;
    const last = watch.objects.get(entry.key);
    const object = entry.type === 'seen' ? entry.data : undefined;
    if (object) watch.objects.set(entry.key, object);
    else watch.objects.delete(entry.key);
    if (object) this.#expired.delete(subjectOf(object));
    const ended = !object && last && asItEnded(last);
    // After a new list, a namesake may be seen before the old one is known to have gone.
    if (ended && ![...watch.objects.values()].some((each) => subjectOf(each) === subjectOf(ended)))
      this.#expired.set(subjectOf(ended), ended);
    if (watch.kind === definitionKind) this.#followDefinition(entry.key, object as Raw<V1CustomResourceDefinition>);
  }

  #followDefinition(uid: string, crd: Raw<V1CustomResourceDefinition> | undefined): void {
    const isServed = crd?.status?.conditions?.some(({ type, status }) => type === 'Established' && status === 'True');
    const version = crd && isServed ? storedVersionOf(crd) : undefined;
    const kind = crd && version && { ...crd.spec.names, apiVersion: `${crd.spec.group}/${version.name}` };
    const earlier = this.#custom.get(uid);
    if (earlier?.path === (kind && pathOf(kind))) return;
    earlier?.stop.abort();
    this.#custom.delete(uid);
    if (kind) this.#custom.set(uid, this.#watch(kind));
  }
}

/** Undefined unless it had ended, and had a time to live. */
function asItEnded(
  object: KubeObject & { spec?: { ttlSecondsAfterFinished?: unknown } | null },
): KubeObject | undefined {
  if (object.spec?.ttlSecondsAfterFinished === undefined) return undefined;
  if (readinessOf(object).is === 'failed') return object;
  const kept = { ...object, metadata: { ...object.metadata, deletionTimestamp: undefined } };
  return readinessOf(kept).is === 'ready' ? kept : undefined;
}
