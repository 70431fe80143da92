import { isDeepStrictEqual } from 'node:util';
import { objectsOf } from '../../history/objects.ts';
import { countOf, lastTimeOf, type Event } from '../../kube/events.ts';
import { causeIn } from '../../kube/flux-phrases.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { sourceOfKind } from '../../recording/entry.ts';
import { livesOf, type Life as LifeOf, type Sighting } from '../../recording/lives.ts';
import type { Recording, Stream } from '../../recording/recording.ts';
import { releaseState, type ReleaseState } from './release-state.ts';

export const helmReleases: Stream<KubeObject> = { name: sourceOfKind('helmreleases.helm.toolkit.fluxcd.io') };

export type Life = LifeOf<ReleaseState>;

/** An Event about a HelmRelease, when it last happened. */
export type TimedEvent = ReturnType<typeof eventsOf>[number];

/** All objects that have had one name. */
export interface Release {
  name: string;
  lives: Life[];
  /** The last state of its last life. */
  last: Sighting<ReleaseState>;
  /** Those of objects that were gone before the recording began are among them. */
  events: TimedEvent[];
}

export function releasesOf(recording: Recording): Release[] {
  const events = Map.groupBy(eventsOf(recording), ({ name }) => name);
  const byName = Map.groupBy(livesOf(recording, helmReleases).map(withStates), ({ first }) => first.state.name);
  return [...byName].flatMap(([name, lives]) => {
    const last = lives.at(-1)?.last;
    return last ? [{ name, lives, last, events: events.get(name) ?? [] }] : [];
  });
}

/** The controller had acted on it before the recorder first saw it. */
export const predatesRecording = ({ first: { by, state } }: Life): boolean =>
  by === 'list' && (state.history.length > 0 || state.lastAction !== undefined);

export const conditionOf = (state: ReleaseState | undefined, type: string) =>
  state?.conditions.find((condition) => condition.type === type);

export const isReady = (state: ReleaseState): boolean => conditionOf(state, 'Ready')?.status === 'True';

function withStates({ uid, sightings, first, gone }: LifeOf<KubeObject>): Life {
  const judged = (sighting: Sighting<KubeObject>) => ({ ...sighting, state: releaseState(sighting.state) });
  const changes = sightings
    .map(judged)
    .filter(({ state }, index, all) => !isDeepStrictEqual(state, all[index - 1]?.state));
  return { uid, gone, sightings: changes, first: judged(first), last: changes.at(-1) ?? judged(first) };
}

const eventsOf = (recording: Recording) =>
  objectsOf<Event>(recording, 'events').flatMap(({ sightings, last }) => {
    const { involvedObject, reason = '', message } = last.state;
    if (involvedObject.kind !== 'HelmRelease') return [];
    // A repeat raises the count of one Event.
    const { at, by } = sightings.find(({ state }) => countOf(state) === countOf(last.state)) ?? last;
    return {
      at: (by && Date.parse(lastTimeOf(last.state) ?? '')) || at,
      name: `${involvedObject.namespace ?? ''}/${involvedObject.name ?? ''}`,
      uid: involvedObject.uid,
      reason,
      count: countOf(last.state),
      /** Only the message tells an uninstall that remedies a failure from any other. */
      remediation: message?.includes('uninstall remediation') || undefined,
      cause: causeIn(reason, message),
    };
  });
