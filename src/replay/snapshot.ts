import type { V1CustomResourceDefinition, V1CustomResourceDefinitionVersion } from '@kubernetes/client-node';
import { namesakes, objectsOf, servedKinds } from '../history/objects.ts';
import { isBuiltInGroup, qualifiedPlural, type Resource } from '../kube/discovery.ts';
import { qualifiedName, type Json, type KubeObject, type Raw } from '../kube/objects.ts';
import { sourceOfKind } from '../recording/entry.ts';
import { gapsOf, stateAt } from '../recording/lives.ts';
import { entriesOf, type Recording } from '../recording/recording.ts';
import { asNewEvent } from './new-events.ts';
import { digestsFillTable, hasOnlyDigests, kindsOfObjects, lacksDiscovery } from './digest-kinds.ts';

/** The cluster at one moment. */
export interface Snapshot {
  recording: Recording;
  at: number;
  /** By `plural.group`. */
  kinds: Map<string, Kind>;
  resourceVersion: string;
}

export interface Kind extends Resource {
  /** In the server's order. Undefined if the kind was not recorded. */
  objects?: KubeObject[];
  /** Why its objects may not be as they were. */
  doubts: string[];
  /** Too little of its objects was recorded for the usual columns. */
  lacksColumns: boolean;
  /** Of a custom resource. */
  definition?: Json<V1CustomResourceDefinitionVersion>;
}

const definitions = 'customresourcedefinitions.apiextensions.k8s.io';

export function snapshotOf(recording: Recording, at: number): Snapshot {
  const resources = lacksDiscovery(recording) ? kindsOfObjects(recording) : [...servedKinds(recording).values()];
  const defined = new Map(
    objectsAt<Raw<V1CustomResourceDefinition>>(recording, definitions, at).map((each) => [each.metadata.name, each]),
  );
  const kinds = new Map<string, Kind>();
  for (const resource of resources) {
    const name = qualifiedPlural(checked(resource));
    if (!defined.has(name) && namesakes(recording, definitions, '', name).length > 0) continue;
    const kind = { ...resource, ...contentOf(recording, name, at) };
    // A client that finds the metrics API keeps asking for what was never recorded.
    if (!kind.objects && !isBuiltInGroup(kind.group) && !defined.has(name)) continue;
    const versions = defined.get(name)?.spec.versions;
    const lacksColumns = hasOnlyDigests(recording) && !digestsFillTable(name);
    kinds.set(name, { ...kind, lacksColumns, definition: versions?.find((each) => each.name === kind.version) });
  }
  const latest = kinds
    .values()
    .flatMap(({ objects = [] }) => objects)
    .reduce((most, { metadata }) => Math.max(most, Number(metadata.resourceVersion) || 0), 1);
  return { recording, at, kinds, resourceVersion: String(latest) };
}

/** kubectl makes the paths of its cache from these names. */
function checked(resource: Resource): Resource {
  const { group, version, plural, apiVersion } = resource;
  const areNames = [group || 'core', version, plural].every((name) => /^[a-z\d][a-z\d.-]*$/.test(name));
  if (!areNames || apiVersion !== (group ? `${group}/${version}` : version) || !Array.isArray(resource.verbs))
    throw new Error('it lists a kind that no API server could have served');
  return resource;
}

function contentOf(recording: Recording, name: string, at: number): Pick<Kind, 'objects' | 'doubts'> {
  if (name === 'events.events.k8s.io') {
    const { objects, doubts } = contentOf(recording, 'events', at);
    return { objects: objects?.map(asNewEvent), doubts };
  }
  const source = { name: sourceOfKind(name) };
  const entries = entriesOf(recording, source);
  const accesses = entries.filter(({ type }) => type === 'readable' || type === 'unreadable');
  const access = accesses.findLast((entry) => entry.at <= at) ?? accesses.find(({ type }) => type === 'readable');
  const failure = access ?? accesses.at(-1);
  const doubts = [
    failure?.type === 'unreadable' && `${name} could not be read at this moment: ${failure.reason}`,
    gapsOf(recording, source).some(({ since, until }) => since <= at && at < until) &&
      `the watch of ${name} had a gap at this moment, so they may be shown as they were earlier`,
    entries.some((entry) => entry.type === 'thinned' && entry.at >= at) &&
      `some versions of ${name} were dropped for lack of room, so they may be shown as they were earlier`,
  ].filter((doubt) => doubt !== false);
  if (entries.every(({ type }) => type === 'unreadable')) return { doubts };

  const helmRecords = name === 'secrets' ? objectsAt(recording, 'helm-records', at) : [];
  const all = [
    ...helmRecords.map((each) => ({ ...each, type: 'helm.sh/release.v1' })),
    ...objectsAt(recording, name, at),
  ];
  const byName = new Map(all.map((object) => [qualifiedName(object), object]));
  return { objects: [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, object]) => object), doubts };
}

/** An object that a later list found is shown as it was then, from its creation on. */
const objectsAt = <Version extends KubeObject>(recording: Recording, resource: string, at: number): Version[] =>
  objectsOf<Version>(recording, resource).flatMap((each) =>
    each.since > at ? [] : (stateAt(each, Math.max(at, each.first.at)) ?? []),
  );
