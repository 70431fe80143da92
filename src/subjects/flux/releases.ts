import { livesOf, type Life as LifeOf, type Sighting } from '../../recording/lives.ts';
import { entriesOf, type Recording } from '../../recording/recording.ts';
import { helmReleases, type ReleaseState } from './helmrelease-source.ts';
import { releaseEvents, type ReleaseEvent } from './release-event-source.ts';

export type Life = LifeOf<ReleaseState>;

export type TimedEvent = ReleaseEvent & { at: number };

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
  const byName = Map.groupBy(livesOf(recording, helmReleases), ({ first }) => first.state.name);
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

/** A repeat raises the count of one Event, so only its last version is kept. */
function eventsOf(recording: Recording): Iterable<TimedEvent> {
  const events = new Map<string, TimedEvent>();
  for (const entry of entriesOf(recording, releaseEvents)) {
    if (entry.type !== 'seen' || events.get(entry.key)?.count === entry.data.count) continue;
    const at = (entry.by && Date.parse(entry.data.time ?? '')) || entry.at;
    events.set(entry.key, { ...entry.data, at });
  }
  return events.values();
}
