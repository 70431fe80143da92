import { subjectOf } from '../base/subject.ts';
import type { Resource } from '../kube/discovery.ts';
import type { KubeObject } from '../kube/objects.ts';
import { kindOfSource, sourceOfKind } from '../recording/entry.ts';
import { livesOf, stateAt, type Life, type Sighting } from '../recording/lives.ts';
import { discoveryName, indexed, perRecording, type Recording } from '../recording/recording.ts';
import { lastOf, runsOf, skew, type Span } from './spans.ts';

/** Which object is meant. A namesake that is created later has another uid. */
export interface Ref {
  uid: string;
  subject: string;
}

/** An object over its whole life, with each of its versions. */
export interface Tracked<Version extends KubeObject = KubeObject> extends Life<Version>, Span {
  ref: Ref;
  /** Such as `pods` or `deployments.apps`. */
  resource: string;
  kind: string;
  namespace?: string;
  name: string;
  /** When its deletion began. */
  deletedAt?: number;
  /** The sightings before that. Later ones only show how it is taken apart. */
  intact: Sighting<Version>[];
}

/** For an object that did not exist at the time. */
export const absent = (subject: string): Ref => ({ uid: `absent ${subject}`, subject });

export function tracked<Version extends KubeObject>(life: Life<Version>, resource: string): Tracked<Version> {
  const { kind = '', metadata } = life.first.state;
  const { namespace, name, creationTimestamp = '' } = metadata;
  const deletion = life.sightings.find(({ state }) => state.metadata.deletionTimestamp);
  // The server keeps whole seconds. Rounded down, a test's clean-up would seem to have begun before the test failed.
  const dueAt = deletion?.by ? Date.parse(deletion.state.metadata.deletionTimestamp ?? '') + 999 : Infinity;
  return {
    ...life,
    ref: { uid: life.uid, subject: subjectOf(namespace, kind, name) },
    resource,
    kind,
    namespace,
    name,
    // An object that a list found has been there since it was made.
    since: Math.min(life.first.at, (life.first.by && Date.parse(creationTimestamp)) || Infinity),
    until: life.gone?.at ?? Infinity,
    deletedAt: deletion ? Math.min(deletion.at, dueAt || Infinity) : life.gone?.at,
    intact: deletion ? life.sightings.slice(0, life.sightings.indexOf(deletion)) : life.sightings,
  };
}

const ofKind = perRecording((recording, resource) =>
  livesOf<KubeObject>(recording, { name: sourceOfKind(resource) }).map((life) => tracked(life, resource)),
);

/** All that there have been of a kind, such as `deployments.apps`. */
export const objectsOf = <Version extends KubeObject>(recording: Recording, resource: string) =>
  ofKind(recording, resource) as Tracked<Version>[];

/** Of every kind but Events and Helm's records, which only tell of other objects. The oldest first. */
export const allObjects = perRecording((recording) =>
  [...recording.entries.keys()]
    .flatMap((source) => kindOfSource(source) ?? [])
    .filter((resource) => resource !== 'events' && resource !== 'helm-records')
    .flatMap((resource) => objectsOf(recording, resource))
    .sort((a, b) => a.since - b.since),
);

type Name = [resource: string, namespace?: string, name?: string];

const byName = indexed(allObjects, ({ resource, namespace, name }) => [resource, namespace, name]);

/** All that have had the name, the oldest first. */
export const namesakes = <Version extends KubeObject>(recording: Recording, ...name: Name) =>
  byName(recording, ...name) as Tracked<Version>[];

/** Of namesakes, the last that had been created by then. */
export const latestBy = <Each extends Span>(all: Each[], time: number): Each | undefined =>
  all.findLast(({ since }) => since <= time) ?? all.find(({ since }) => since <= time + skew);

/** As it was at that time. What a list found is taken to have been so before. */
export const versionAt = <Version extends KubeObject>(object: Tracked<Version>, at: number): Version | undefined =>
  stateAt(object, Math.max(at, object.first.by ? object.first.at : at));

/** By `plural.group`: each kind that the server has served. */
export const servedKinds = perRecording(
  (recording) =>
    new Map(livesOf<Resource>(recording, { name: discoveryName }).map(({ uid, last }) => [uid, last.state])),
);

/** A time in which something was wrong with an object. */
export interface Episode<Version extends KubeObject, Fault> extends Span {
  object: Tracked<Version>;
  /** As they were last. */
  version: Version;
  fault: Fault;
  /** Nothing was right before it. */
  isFirst: boolean;
}

/** Each run of versions that have a fault, until its deletion. */
export function episodesOf<Version extends KubeObject, Fault>(
  object: Tracked<Version>,
  faultIn: (version: Version) => Fault | undefined | false,
): Episode<Version, Fault>[] {
  const judged = object.intact.map(({ at, state: version }) => ({ at, version, fault: faultIn(version) }));
  return runsOf(judged, (a, b) => !a.fault === !b.fault).flatMap((run, index, all) => {
    const { version, fault } = lastOf(run);
    const isFirst = index === 0;
    const span = { since: isFirst ? object.since : run[0].at, until: all[index + 1]?.[0].at ?? Infinity };
    return fault ? { ...span, object, version, fault, isFirst } : [];
  });
}
