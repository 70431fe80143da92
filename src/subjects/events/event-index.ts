import type { Evidence } from '../../base/finding.ts';
import { livesOf } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { overlap, type Span } from '../trouble.ts';
import { events, type KeptEvent } from './event-source.ts';

/** An Event over all of its repeats. */
export interface SeenEvent extends KeptEvent, Span {
  lastGap: number;
}

/** The latest last. */
export const seenEvents = perRecording((recording) =>
  livesOf(recording, events)
    .map(({ sightings, first, last }): SeenEvent => {
      const timeOf = ({ at, by, state }: typeof first) => (by && state.lastAt) || at;
      const lastGap = timeOf(last) - timeOf(sightings.at(-2) ?? last);
      return { ...last.state, since: timeOf(first), until: timeOf(last), lastGap };
    })
    .sort((a, b) => a.until - b.until),
);

const bySubject = perRecording((recording) => Map.groupBy(seenEvents(recording), ({ subject }) => subject));

/** Those about the object in that time, the latest last. */
export function eventsAbout(recording: Recording, { subject, uid }: { subject: string; uid?: string }, span: Span) {
  const all = bySubject(recording).get(subject) ?? [];
  return all.filter((event) => (!uid || !event.uid || event.uid === uid) && overlap(event, span, 2000));
}

export const eventEvidence = ({ reason, message, count, until }: SeenEvent): Evidence => ({
  source: 'event',
  at: until,
  text: `${reason}${count > 1 ? ` (${count} times)` : ''}: ${message}`,
});
