import type { Fields } from '../../base/fields.ts';
import { partsOf, shortSubject, subjectOf } from '../../base/subject.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { sourceOfKind, type SourceEntry } from '../entry.ts';
import { livesOf } from '../lives.ts';
import { discoveryName, type Recording } from '../recording.ts';
import type { Request } from '../sources/audit-event.ts';
import type { Digests, Facts } from './digests.ts';
import { metadataOf, successors, type Skeleton } from './skeletons.ts';

/** Where an old source's notes go that say whether it could read. */
function accessSourceOf(source: string): string | undefined {
  if (successors[source]) return sourceOfKind(successors[source][1]);
  return source === 'finalizers' ? discoveryName : /^(logs|requests|helm-templates)$/.exec(source)?.[0];
}

/** A recording of format 1 or 2, which holds digests, as one of objects and requests. */
export function migrated(old: Recording): Recording {
  const entries: SourceEntry[] = [];
  const objects = objectWriter(old, entries);
  const serve = (key: string, data: object) =>
    entries.push({ at: old.startedAt, source: discoveryName, type: 'seen', key, data });
  for (const [source, all] of old.entries) {
    const access = accessSourceOf(source);
    for (const entry of all) {
      if (source === 'webhook-failures') entries.push(entry);
      else if (entry.type !== 'seen' && entry.type !== 'gone')
        entries.push(...(access ? [{ ...entry, source: access }] : []));
      else if (source === 'logs') entries.push({ ...entry, source: 'log-digests' });
      else if (source === 'helm-templates' && entry.type === 'seen') entries.push({ ...entry, type: 'added' });
      else objects.add(entry);
    }
  }
  // These two sources noted a kind that they could not list as if it were an object.
  for (const { uid, last, gone } of [...digestsOf(old, 'finalizers'), ...digestsOf(old, 'custom-resources')]) {
    const { unreadable: reason } = last.state as { unreadable?: string };
    if (!gone && 'due' in last.state) objects.hold(uid, last.state);
    if (gone || reason === undefined) continue;
    serve(uid, {});
    entries.push({ at: last.at, source: sourceOfKind(uid), type: 'unreadable', denied: false, reason });
  }
  for (const { group, kind, resource } of lastOf(old, 'crds').values())
    serve(`${resource}.${group}`, { group, kind, plural: resource });
  for (const { first, last } of digestsOf(old, 'requests')) {
    for (const data of requestsIn(last.state, first.at))
      entries.push({ at: first.at, source: 'requests', type: 'added', key: data.by.user, data });
    if (last.state.type === 'rewriting') objects.rewrite(last.state);
  }
  // As a journal would give them: with no field that is undefined.
  const plain = JSON.parse(JSON.stringify(entries.sort((a, b) => a.at - b.at))) as SourceEntry[];
  return { ...old, entries: Map.groupBy(plain, ({ source }) => source) };
}

const digestsOf = <Name extends keyof Digests>(old: Recording, name: Name) => livesOf<Digests[Name]>(old, { name });

const lastOf = <Name extends keyof Digests>(old: Recording, name: Name) =>
  new Map(digestsOf(old, name).map(({ uid, last }) => [uid, last.state]));

function requestsIn(digest: Digests['requests'], notedAt: number) {
  const { group, version, resource, subresource, namespace, name, count, firstAt, lastAt, lastGap = 0 } = digest;
  const target = { group, version, resource, subresource, namespace, name };
  const update = { ...target, at: notedAt, verb: 'update', code: 200 };
  if (digest.type === 'interest')
    return [{ by: digest.by, requests: [digest.writes ? update : { ...update, verb: 'watch' }] }];
  if (digest.type === 'rewriting')
    return digest.writers.map((by, index, { length }) => ({
      by,
      requests: [{ ...update, at: firstAt, lastAt, count: Math.floor((count + index) / length) }],
    }));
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
type Place = Pick<Version, 'at' | 'by'> & { uid: string; resource: string };

/** Writes the versions of objects. */
function objectWriter(old: Recording, entries: SourceEntry[]) {
  const [specs, customs] = [lastOf(old, 'pod-specs'), lastOf(old, 'custom-resources')];
  const releases = lastOf(old, 'helmreleases');
  const custom = [...lastOf(old, 'crds').values()].map(({ kind }) => kind);
  const kinds = new Map(['Deployment', 'CronJob', 'Job', 'HelmRelease', ...custom].map((it) => [it.toLowerCase(), it]));
  const kindOf = (subject: string): string => kinds.get(partsOf(subject).kind) ?? partsOf(subject).kind;
  // Digests name an owner by its subject.
  const owners = Object.keys(successors).filter((source) => !/events$|^endpoints$/.test(source));
  const lives = owners.flatMap((name) => livesOf<{ subject?: string }>(old, { name }));
  const bySubject = Map.groupBy(lives, ({ first }) => first.state.subject);
  const written = new Map<string, Version[]>();

  function add(entry: SourceEntry & { type: 'seen' | 'gone' }): void {
    const { source, key: uid, at, by } = entry;
    const [kind = '', resource = '', build] = successors[source] ?? [];
    // Two sources had each HelmRelease.
    if (!build || (source === 'custom-resources' && releases.has(uid))) return;
    const earlier = written.get(uid)?.at(-1);
    if (entry.type === 'gone' && earlier) entries.push({ ...entry, source: earlier.source });
    if (entry.type === 'gone' || 'unreadable' in (entry.data as Fields)) return;
    const digest = entry.data as Digests['custom-resources'];
    const { facts, ...rest } = build(digest as never, { at, spec: specs.get(uid), facts: customs.get(uid), kindOf });
    const own = kind ? resource : `${digest.resource}.${digest.group}`;
    write({ uid, at, by, resource: own }, { ...digest, ...facts }, { kind, ...rest });
  }

  /** Any kind was listed for its finalizers, but only when somebody asked. */
  function hold(subject: string, { finalizers, due, group, resource, ...facts }: Digests['finalizers']): void {
    const at = Math.min(Date.parse(due) + 999, old.endedAt);
    const versions = versionsOf(
      { ...facts, subject },
      { group, resource: resource ?? `${partsOf(subject).kind}s` },
      at,
    );
    const held = versions.filter(({ data }) => data.metadata.deletionTimestamp);
    for (const { data } of held.length > 0 ? held : repeat(versions, at))
      Object.assign(data.metadata, { finalizers, deletionTimestamp: due });
  }

  /** The digest stood for an object that was found to have changed at each look. */
  function rewrite(digest: Digests['requests']): void {
    const { resource, namespace, name = '', firstAt, lastAt } = digest;
    const kind = [...kinds.keys()].find((each) => resource.startsWith(each.slice(0, -1))) ?? resource.replace(/s$/, '');
    const versions = versionsOf({ subject: subjectOf(namespace, kind, name) }, digest, firstAt);
    for (let step = 1; step <= 10; step++) repeat(versions, Math.round(firstAt + ((lastAt - firstAt) * step) / 10));
  }

  function versionsOf(facts: Facts, { group, resource }: { group?: string; resource: string }, at: number): Version[] {
    const uid = uidOf(facts.subject, at);
    const place = { uid, at: at - 1, by: 'list', resource: group ? `${resource}.${group}` : resource } as const;
    if (!written.has(uid)) write(place, { ...facts, deleting: false }, {});
    return written.get(uid) ?? [];
  }

  function repeat(versions: Version[], at: number): Version[] {
    const before = versions.findLast((each) => each.at <= at) ?? versions[0];
    const copies = before ? [{ ...structuredClone(before), at: Math.max(at, before.at), by: undefined }] : [];
    entries.push(...copies);
    return copies;
  }

  function write({ uid, at, by, resource }: Place, facts: Facts, skeleton: Skeleton & { kind?: string }): void {
    const { owner, subject } = facts;
    const earlier = written.get(uid) ?? [];
    const reference = owner && { kind: kindOf(owner), name: partsOf(owner).name, uid: uidOf(owner, at) };
    const ownerReferences = reference && [{ ...reference, controller: true }];
    const deletedAt = Date.parse(earlier.at(-1)?.data.metadata.deletionTimestamp ?? '') || at;
    const metadata = { ...metadataOf(facts, skeleton.metadata, deletedAt), uid, ownerReferences };
    const apiVersion = `${resource}/v1`.replace(/^[^./]+[./]/, '');
    const data = { ...skeleton, apiVersion, kind: skeleton.kind || kindOf(subject), metadata } as unknown as KubeObject;
    const version: Version = { at, source: sourceOfKind(resource), type: 'seen', key: uid, data, by };
    written.set(uid, earlier);
    for (const list of [earlier, entries]) list.push(version);
  }

  /** An owner was named in its dependent's namespace, whether or not its kind has one. */
  function uidOf(subject: string, at: number): string {
    const lives = bySubject.get(subject) ?? bySubject.get(shortSubject(subject)) ?? [];
    return (lives.findLast(({ first }) => first.at <= at + 1000) ?? lives[0])?.uid ?? subject;
  }

  return { add, hold, rewrite };
}
