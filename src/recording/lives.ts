import type { Listing } from './entry.ts';
import { entriesOf, perRecording, type Recording, type Stream } from './recording.ts';

export interface Gap {
  since: number;
  until: number;
  reason: string;
}

export interface Sighting<State> {
  at: number;
  state: State;
  by?: Listing;
  /** The field manager that made this version of an object. */
  writer?: string;
  /** The gap in the watch that came just before. */
  gap?: Gap;
}

/** One object, from its creation to its deletion. */
export interface Life<State> {
  uid: string;
  sightings: Sighting<State>[];
  first: Sighting<State>;
  last: Sighting<State>;
  gone?: { at: number; gap?: Gap };
}

/** What a source noted, by key, in the order in which the keys appeared. */
export const livesOf = <State>(recording: Recording, { name }: Stream<State>) =>
  gathered(recording, name) as Life<State>[];

export const stateAt = <State>({ sightings, gone }: Life<State>, at: number): State | undefined =>
  gone && gone.at <= at ? undefined : sightings.findLast((each) => each.at <= at)?.state;

export const gapsOf = (recording: Recording, source: Stream<unknown>): Gap[] =>
  entriesOf(recording, source).flatMap((entry) =>
    entry.type === 'gap' ? { since: entry.since, until: entry.at, reason: entry.reason } : [],
  );

const gathered = perRecording((recording, name) => {
  const lives = new Map<string, Life<unknown>>();
  const { readDirectlyAt = Infinity } = recording;
  let latestGap: Gap | undefined;
  let wasReadDirectly = false;
  for (const entry of entriesOf(recording, { name })) {
    if (entry.type === 'gap') latestGap = { since: entry.since, until: entry.at, reason: entry.reason };
    if (entry.type === 'readable' && entry.at >= readDirectlyAt) wasReadDirectly = true;
    if (entry.type !== 'seen' && entry.type !== 'gone') continue;
    const { at, key: uid, by } = entry;
    const gap = by === 'relist' ? latestGap : undefined;
    const life = lives.get(uid);
    if (entry.type === 'gone') {
      if (life) life.gone = { at, gap };
      continue;
    }
    const sighting = { at, state: entry.data, by, gap, writer: entry.writer };
    if (life) Object.assign(life, { last: sighting, gone: undefined }).sightings.push(sighting);
    else lives.set(uid, { uid, sightings: [sighting], first: sighting, last: sighting });
  }
  // What that read did not find has gone since the recorder last saw it.
  for (const life of wasReadDirectly ? lives.values() : [])
    if (life.last.at < readDirectlyAt) life.gone ??= { at: readDirectlyAt };
  return [...lives.values()];
});
