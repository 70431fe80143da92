import { ranked } from '../base/choice.ts';
import { partsOf } from '../base/subject.ts';
import { expectedLabel, type KubeObject } from '../kube/objects.ts';
import { indexed, perRecording, type Recording } from '../recording/recording.ts';
import { allObjects, latestBy, namesakes, objectsOf, versionAt, type Ref, type Tracked } from './objects.ts';
import { helmReleasesOf, type Release } from './releases.ts';
import { during, skew } from './spans.ts';

// What each object belongs to.

const everything = perRecording((recording) => [...allObjects(recording), ...helmReleasesOf(recording)]);
const byUid = perRecording((recording) => new Map(everything(recording).map((each) => [each.uid, each])));
const releasesCalled = indexed(helmReleasesOf, ({ namespace, name }) => [namespace, name]);
const releasesByName = indexed(helmReleasesOf, ({ name }) => [name]);
const releasesIn = indexed(helmReleasesOf, ({ namespace }) => [namespace]);

export const objectWith = (recording: Recording, uid = ''): Tracked | undefined => byUid(recording).get(uid);

/** A subject has no group, so these may be of several. */
export const objectsCalled = indexed(everything, ({ ref }) => [ref.subject]);

// What generateName appends has no vowel, and no 0, 1 or 3.
const suffix = /-([\da-f]{8,}|[bcdfghjklmnpqrstvwxz24-9]{5})$/;
const stemKey = ({ resource, namespace, name }: Tracked) => [resource, namespace, name.replace(suffix, '-')];
const byStem = indexed(everything, stemKey);

/** Whether another took its place, under its name or one that differs only in a hash or a random suffix. */
export function wasReplaced(recording: Recording, object: Tracked): boolean {
  const { since = -Infinity } = byStem(recording, ...stemKey(object)).at(-1) ?? {};
  return since > object.since && since >= (object.deletedAt ?? Infinity) - skew;
}

/** A static pod belongs to its node only on paper. */
export function ownerReferenceOf({ metadata }: KubeObject) {
  const references = metadata.ownerReferences?.filter(({ kind }) => kind !== 'Node') ?? [];
  return references.find(({ controller }) => controller) ?? references[0];
}

export const ownerOf = (recording: Recording, { last }: Tracked): Tracked | undefined =>
  objectWith(recording, ownerReferenceOf(last.state)?.uid);

/** The object, its owners and its namespace. */
export function ancestry(recording: Recording, { uid, subject }: Ref, time: number): Tracked[] {
  const chain = new Set<Tracked>();
  for (let next = objectWith(recording, uid); next && !chain.has(next); next = ownerOf(recording, next))
    chain.add(next);
  const home = latestBy(namesakes(recording, 'namespaces', undefined, partsOf(subject).namespace), time);
  return home ? [...chain, home] : [...chain];
}

/** A test has marked it, its owner or its namespace as broken on purpose. It may do so after it has broken it. */
export const isExpected = (recording: Recording, ref: Ref, time: number): boolean =>
  ancestry(recording, ref, time).some(({ uid }) => expected(recording).has(uid));

const expected = perRecording((recording) => {
  const isMarked = ({ sightings }: Tracked) =>
    sightings.some(({ state }) => state.metadata.labels?.[expectedLabel] === 'true');
  return new Set(allObjects(recording).flatMap((each) => (isMarked(each) ? each.uid : [])));
});

/** Which Helm hook it is, such as `pre-install`. */
export const hookOf = ({ last }: Tracked): string | undefined => last.state.metadata.annotations?.['helm.sh/hook'];

export function releaseOf(recording: Recording, object: Tracked): Tracked | undefined {
  const { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': home } =
    object.last.state.metadata.annotations ?? {};
  if (name !== undefined) {
    // Flux keeps a release's records apart from its objects.
    const there = releasesCalled(recording, home, name);
    return latestBy(there.length > 0 ? there : releasesByName(recording, name), object.last.at);
  }
  if (!hookOf(object)) return undefined;
  // Helm marks a hook as one, and not with its release. That is the likeliest of those in its namespace.
  const { since, namespace, last } = object;
  const isAtWork = ({ records }: Release) =>
    records.some((each) => /^(pending|uninstalling)/.test(versionAt(each, since + 500)?.metadata.labels?.status ?? ''));
  const present = during(releasesIn(recording, namespace), { since, until: since }, skew);
  return ranked(present, (each) => [
    each.name === last.state.metadata.labels?.['app.kubernetes.io/instance'],
    object.name.startsWith(each.name),
    isAtWork(each) && !hookOf(object)?.startsWith('test'),
    object.name.startsWith(each.name) && each.name.length,
    each.since,
  ])[0];
}

/** When the object, an owner, its release or its namespace began to be deleted. Infinity if none did. */
export function deletionOf(recording: Recording, object: Ref, since: number): number {
  const line = ancestry(recording, object, since);
  // A hook of the deletion runs after that has begun.
  const releases = line.some((each) => hookOf(each)?.includes('delete'))
    ? []
    : line.flatMap((each) => releaseOf(recording, each) ?? []);
  // An object may be kept after its release has gone, and a request may name a namespace that has.
  const holders = [...line, ...releases].filter(
    ({ until, resource }) => until >= since || !/^(releases|namespaces)$/.test(resource),
  );
  return Math.min(...holders.map(({ deletedAt = Infinity }) => deletedAt));
}

const helmReleases = 'helmreleases.helm.toolkit.fluxcd.io';

interface HelmRelease extends KubeObject {
  spec?: { releaseName?: string; targetNamespace?: string; storageNamespace?: string };
}

/** By the namespace and name of the Helm release that each makes: https://fluxcd.io/flux/components/helm/helmreleases/#release-name */
const helmReleaseMakers = indexed(
  (recording) => objectsOf<HelmRelease>(recording, helmReleases),
  ({ namespace, name, last }) => {
    const { targetNamespace, storageNamespace = namespace, releaseName } = last.state.spec ?? {};
    return [storageNamespace, releaseName ?? (targetNamespace ? `${targetNamespace}-${name}` : name)];
  },
);

/** The HelmRelease or the Kustomization that installed it. */
function installerOf(recording: Recording, { resource, namespace, name, last }: Tracked): Tracked | undefined {
  if (resource === 'releases') return latestBy(helmReleaseMakers(recording, namespace, name), last.at);
  const by = (installers: string) => {
    const [home, name] = ['namespace', 'name'].map(
      (key) => last.state.metadata.labels?.[`${installers.replace(/^\w+\./, '')}/${key}`],
    );
    return name === undefined ? undefined : latestBy(namesakes(recording, installers, home, name), last.at);
  };
  return by(helmReleases) ?? by('kustomizations.kustomize.toolkit.fluxcd.io');
}

/** All that owns the object or has installed it, at any height. */
export function holdersOf(recording: Recording, { uid }: Pick<Ref, 'uid'>): Tracked[] {
  const found = new Set([objectWith(recording, uid) ?? []].flat());
  for (const each of found)
    for (const holder of [ownerOf(recording, each), releaseOf(recording, each), installerOf(recording, each)])
      if (holder) found.add(holder);
  return [...found].slice(1);
}
