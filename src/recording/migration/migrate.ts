import type { Fields } from '../../base/fields.ts';
import { partsOf, shortSubject, subjectOf } from '../../base/subject.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { sourceOfKind, type SourceEntry } from '../entry.ts';
import { livesOf } from '../lives.ts';
import { discoveryName, type Recording } from '../recording.ts';
import type { Request } from '../sources/audit-event.ts';
import type { Digests } from './digests.ts';
import { helmReleases, metadataOf, skeletons, type Skeleton } from './skeletons.ts';

/** Where the notes of each old source go that say whether it could read. */
const successors: Record<string, string> = {
  ...{ finalizers: discoveryName, logs: 'logs', requests: 'requests', 'helm-templates': 'helm-templates' },
  ...Object.fromEntries(
    Object.entries({
      ...{
        pods: 'pods',
        nodes: 'nodes',
        namespaces: 'namespaces',
        services: 'services',
        events: 'events',
        jobs: 'jobs.batch',
      },
      ...{
        deployments: 'deployments.apps',
        daemonsets: 'daemonsets.apps',
        statefulsets: 'statefulsets.apps',
        helmreleases: helmReleases,
      },
      ...{
        claims: 'persistentvolumeclaims',
        volumes: 'persistentvolumes',
        'storage-classes': 'storageclasses.storage.k8s.io',
      },
      ...{
        endpoints: 'endpointslices.discovery.k8s.io',
        apiservices: 'apiservices.apiregistration.k8s.io',
        'helm-releases': 'helm-records',
      },
      ...{ crds: 'customresourcedefinitions.apiextensions.k8s.io', 'custom-resources': 'custom resources' },
      mutatingwebhookconfigurations: 'mutatingwebhookconfigurations.admissionregistration.k8s.io',
      validatingwebhookconfigurations: 'validatingwebhookconfigurations.admissionregistration.k8s.io',
    }).map(([old, resource]) => [old, sourceOfKind(resource)]),
  ),
};

/** A recording of format 1 or 2, which holds digests, as one of objects and requests. */
export function migrated(old: Recording): Recording {
  const entries: SourceEntry[] = [];
  const objects = new Objects(old, entries);
  for (const [source, all] of old.entries) {
    for (const entry of all) {
      if (source === 'webhook-failures') entries.push(entry);
      else if (entry.type !== 'seen' && entry.type !== 'gone')
        entries.push(...(successors[source] ? [{ ...entry, source: successors[source] }] : []));
      else if (source === 'logs') entries.push({ ...entry, source: 'log-digests' });
      else if (source === 'helm-templates' && entry.type === 'seen') entries.push({ ...entry, type: 'added' });
      else objects.add(entry);
    }
  }
  for (const { uid, last, gone } of digestsOf(old, 'finalizers')) {
    if ('due' in last.state && !gone) objects.hold(uid, last.state);
    else if (!gone) entries.push(unreadable(uid, last));
  }
  for (const {
    last: { state },
  } of digestsOf(old, 'crds')) {
    const data = { group: state.group, kind: state.kind, plural: state.resource };
    entries.push({
      at: old.startedAt,
      source: discoveryName,
      type: 'seen',
      key: `${state.resource}.${state.group}`,
      data,
    });
  }
  for (const {
    first,
    last: { state },
  } of digestsOf(old, 'requests')) {
    for (const data of requestsIn(state, first.at))
      entries.push({ at: first.at, source: 'requests', type: 'added', key: data.by.user, data });
    if (state.type === 'rewriting') objects.rewrite(state);
  }
  // As a journal would give them: with no field that is undefined.
  const plain = JSON.parse(JSON.stringify(entries.sort((a, b) => a.at - b.at))) as SourceEntry[];
  return { ...old, entries: Map.groupBy(plain, ({ source }) => source) };
}

const digestsOf = <Name extends keyof Digests>(old: Recording, name: Name) => livesOf<Digests[Name]>(old, { name });

const unreadable = (resource: string, { at, state }: { at: number; state: unknown }): SourceEntry => ({
  ...{ at, source: sourceOfKind(resource), type: 'unreadable', denied: false },
  reason: String((state as Fields).unreadable),
});

function requestsIn(digest: Digests['requests'], notedAt: number) {
  const { group, version, resource, subresource, namespace, name, count, firstAt, lastAt, lastGap = 0 } = digest;
  const target = { group, version, resource, subresource, namespace, name };
  if (digest.type === 'interest')
    return [
      { by: digest.by, requests: [{ ...target, at: notedAt, verb: digest.writes ? 'update' : 'watch', code: 200 }] },
    ];
  if (digest.type === 'rewriting') {
    const share = (index: number) => Math.floor((count + index) / digest.writers.length);
    return digest.writers.map((by, index) => ({
      by,
      requests: [{ ...target, at: firstAt, lastAt, count: share(index), verb: 'update', code: 200 }],
    }));
  }
  const { by, verb, code, isUnauthorised, message, succeededAt } = digest;
  const failure = { message, reason: 'AlreadyExists', details: code === 404 ? { kind: 'namespaces' } : undefined };
  const refused = { ...target, verb, code, decision: isUnauthorised ? 'forbid' : 'allow', failure };
  const requests: Request[] = [
    ...(count > 1 ? [{ ...refused, at: firstAt, count: count - 1, lastAt: Math.max(firstAt, lastAt - lastGap) }] : []),
    { ...refused, at: lastAt },
    ...(succeededAt ? [{ ...target, verb, at: succeededAt, code: 200, decision: 'allow' }] : []),
  ];
  return [{ by, requests }];
}

type Version = SourceEntry<KubeObject> & { type: 'seen' };

/** Writes the versions of objects. */
class Objects {
  readonly #entries: SourceEntry[];
  readonly #specs: Map<string, Digests['pod-specs']>;
  readonly #customs: Map<string, Digests['custom-resources']>;
  readonly #releases: Set<string>;
  readonly #kinds: Map<string, string>;
  /** Digests name an owner by its subject. */
  readonly #bySubject: Map<string | undefined, { uid: string; first: { at: number } }[]>;
  readonly #versions = new Map<string, Version[]>();
  readonly #old: Recording;

  constructor(old: Recording, entries: SourceEntry[]) {
    const lastOf = <Name extends keyof Digests>(name: Name) =>
      new Map(digestsOf(old, name).map(({ uid, last }) => [uid, last.state]));
    this.#old = old;
    this.#entries = entries;
    this.#specs = lastOf('pod-specs');
    this.#customs = lastOf('custom-resources');
    this.#releases = new Set(lastOf('helmreleases').keys());
    const kinds = [
      'Deployment',
      'CronJob',
      'Job',
      ...lastOf('crds')
        .values()
        .map(({ kind }) => kind),
    ];
    this.#kinds = new Map(kinds.map((kind) => [kind.toLowerCase(), kind]));
    const owners = Object.keys(skeletons).filter((source) => !/events$|^endpoints$/.test(source));
    this.#bySubject = Map.groupBy(
      owners.flatMap((name) => livesOf<{ subject?: string }>(old, { name })),
      ({ first }) => first.state.subject,
    );
  }

  add(entry: SourceEntry & { type: 'seen' | 'gone' }): void {
    const { source, key: uid, at, by } = entry;
    const build = skeletons[source];
    // Two sources had each HelmRelease.
    if (!build || (source === 'custom-resources' && this.#releases.has(uid))) return;
    const earlier = this.#versions.get(uid)?.at(-1);
    if (entry.type === 'gone') {
      if (earlier) this.#entries.push({ ...entry, source: earlier.source });
      else if (this.#customs.has(uid)) this.#entries.push({ at, source: sourceOfKind(uid), type: 'readable' });
    } else if ('unreadable' in (entry.data as Fields)) this.#entries.push(unreadable(uid, { at, state: entry.data }));
    else {
      const beside = {
        spec: this.#specs.get(uid),
        facts: this.#customs.get(uid),
        kindOf: (subject: string) => this.#kindOf(subject),
      };
      this.#write(uid, build(entry.data as never, beside), at, by);
    }
  }

  /** Any kind was listed for its finalizers, but only when somebody asked. */
  hold(subject: string, { finalizers, due, group, resource, ...facts }: Digests['finalizers']): void {
    const at = Math.min(Date.parse(due) + 999, this.#old.endedAt);
    const versions = this.#versionsOf(
      subject,
      group ? `${resource}.${group}` : (resource ?? `${partsOf(subject).kind}s`),
      at,
      facts,
    );
    const held = versions.filter(({ data }) => data.metadata.deletionTimestamp);
    for (const { data } of held.length > 0 ? held : this.#repeat(versions, at))
      Object.assign(data.metadata, { finalizers, deletionTimestamp: due });
  }

  /** The digest stood for an object that was found to have changed at each look. */
  rewrite({ group, resource, namespace, name = '', firstAt, lastAt }: Digests['requests']): void {
    const kind =
      [...this.#kinds.keys()].find((each) => resource.startsWith(each.slice(0, -1))) ?? resource.replace(/s$/, '');
    const versions = this.#versionsOf(
      subjectOf(namespace, kind, name),
      group ? `${resource}.${group}` : resource,
      firstAt,
    );
    for (let index = 1; index <= 10; index++)
      this.#repeat(versions, Math.round(firstAt + ((lastAt - firstAt) * index) / 10));
  }

  #versionsOf(subject: string, resource: string, at: number, facts?: Partial<Skeleton['facts']>): Version[] {
    const uid = this.#uidOf(subject, at) ?? subject;
    if (!this.#versions.has(uid))
      this.#write(
        uid,
        { facts: { ...facts, subject, deleting: false }, kind: this.#kindOf(subject), resource },
        at - 1,
        'list',
      );
    return this.#versions.get(uid) ?? [];
  }

  #repeat(versions: Version[], at: number): Version[] {
    const before = versions.findLast((each) => each.at <= at) ?? versions[0];
    const copies = before ? [{ ...structuredClone(before), at: Math.max(at, before.at), by: undefined }] : [];
    this.#entries.push(...copies);
    return copies;
  }

  #write(uid: string, skeleton: Skeleton, at: number, by?: Version['by']): void {
    const { facts, resource, ...fields } = skeleton;
    const { owner } = facts;
    const ownerReferences = owner && [
      { kind: this.#kindOf(owner), name: partsOf(owner).name, controller: true, uid: this.#uidOf(owner, at) ?? owner },
    ];
    const earlier = this.#versions.get(uid) ?? [];
    const deletedAt = Date.parse(earlier.at(-1)?.data.metadata.deletionTimestamp ?? '') || at;
    const data = {
      ...fields,
      metadata: { ...metadataOf(skeleton, deletedAt), uid, ownerReferences },
    } as unknown as KubeObject;
    const version: Version = { at, source: sourceOfKind(resource), type: 'seen', key: uid, data, by };
    this.#versions.set(uid, earlier);
    earlier.push(version);
    this.#entries.push(version);
  }

  /** An owner was named in its dependent's namespace, whether or not its kind has one. */
  #uidOf(subject: string, at: number): string | undefined {
    const lives = this.#bySubject.get(subject) ?? this.#bySubject.get(shortSubject(subject)) ?? [];
    return (lives.findLast(({ first }) => first.at <= at + 1000) ?? lives[0])?.uid;
  }

  #kindOf(subject: string): string {
    return this.#kinds.get(partsOf(subject).kind) ?? partsOf(subject).kind;
  }
}
