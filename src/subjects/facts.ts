import { oneLine } from '../base/text.ts';
import { expectedLabel, type Condition, type KubeObject } from '../kube/objects.ts';
import { livesOf, type Life } from '../recording/lives.ts';
import type { Recording } from '../recording/recording.ts';
import type { Scope, Source } from '../recording/source.ts';
import { subjectOf, type Span, type Thing } from './trouble.ts';

/** What the journal keeps of any object's metadata. */
export interface Facts extends Pick<Thing, 'subject' | 'owner' | 'expected' | 'release' | 'installer' | 'hook'> {
  createdAt: number;
  deleting?: boolean;
}

export function factsOf(kind: string, { metadata }: KubeObject): Facts {
  const { namespace, name, labels = {}, annotations = {}, ownerReferences = [] } = metadata;
  const owner = ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0];
  const releaseName = annotations['meta.helm.sh/release-name'];
  const installedBy = (group: string, kind: string) => {
    const [home, name] = ['namespace', 'name'].map((key) => labels[`${group}.toolkit.fluxcd.io/${key}`]);
    return name && subjectOf(home, kind, name);
  };
  return {
    subject: subjectOf(namespace, kind, name),
    createdAt: Date.parse(metadata.creationTimestamp ?? '') || 0,
    deleting: metadata.deletionTimestamp ? true : undefined,
    // A static pod belongs to its node only on paper.
    owner: owner && owner.kind !== 'Node' ? subjectOf(namespace, owner.kind, owner.name) : undefined,
    expected: labels[expectedLabel] === 'true' || undefined,
    release: releaseName && subjectOf(annotations['meta.helm.sh/release-namespace'], 'release', releaseName),
    installer: installedBy('helm', 'HelmRelease') ?? installedBy('kustomize', 'Kustomization'),
    hook: annotations['helm.sh/hook'],
  };
}

/** Text from the cluster, as the journal keeps it. Credentials go first: half of one would not be found. */
export const kept = (scope: Pick<Scope, 'filter'>, text: string | undefined): string | undefined =>
  text ? oneLine(scope.filter(text), 1000) : undefined;

export { conditionText } from '../readiness/verdict.ts';

export type KeptCondition = Pick<Condition, 'type' | 'status' | 'reason' | 'message' | 'observedGeneration'>;

export const keptConditions = (scope: Pick<Scope, 'filter'>, conditions: Partial<Condition>[] = []): KeptCondition[] =>
  conditions.map(({ type = '', status = '', reason, message }) => ({
    type,
    status,
    reason,
    message: kept(scope, message),
  }));

/** An object that a list found has been there since it was made. */
export const beginningOf = ({ first }: Life<Facts>): number =>
  first.by && first.state.createdAt ? Math.min(first.at, first.state.createdAt) : first.at;

export const deletionOf = ({ sightings, gone }: Life<{ deleting?: boolean }>): number | undefined =>
  sightings.find(({ state }) => state.deleting)?.at ?? gone?.at;

export function thingOf(life: Life<Facts>): Thing {
  const { subject, owner, release, installer, hook } = life.last.state;
  const expected = life.sightings.some(({ state }) => state.expected);
  const span = { since: beginningOf(life), until: life.gone?.at ?? Infinity };
  return { subject, owner, release, installer, hook, expected, ...span, deletedAt: deletionOf(life) };
}

export const thingsOf = (recording: Recording, ...sources: Source<Facts>[]): Thing[] =>
  sources.flatMap((source) => livesOf(recording, source).map(thingOf));

/** A time in which something was wrong with an object. */
export interface Episode<State, Fault> extends Span {
  /** As they were last. */
  state: State;
  fault: Fault;
  /** Nothing was right before it. */
  isFirst: boolean;
}

/** Each run of states that have a fault. A state in deletion is none: it only shows how the object is taken apart. */
export function episodesOf<State extends Facts, Fault>(
  life: Life<State>,
  faultIn: (state: State) => Fault | undefined | false,
): Episode<State, Fault>[] {
  const episodes: Episode<State, Fault>[] = [];
  let open: Episode<State, Fault> | undefined;
  for (const [index, { at, state }] of life.sightings.entries()) {
    if (state.deleting) break;
    const fault = faultIn(state);
    if (fault && open) Object.assign(open, { state, fault });
    else if (fault) {
      const since = index === 0 ? beginningOf(life) : at;
      episodes.push((open = { since, until: Infinity, state, fault, isFirst: index === 0 }));
    } else {
      if (open) open.until = at;
      open = undefined;
    }
  }
  return episodes;
}
