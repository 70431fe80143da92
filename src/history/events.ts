import type { Evidence } from '../base/finding.ts';
import { subjectOf } from '../base/subject.ts';
import { oneLine } from '../base/text.ts';
import { countOf, lastTimeOf, type Event } from '../kube/events.ts';
import type { Sighting } from '../recording/lives.ts';
import { indexed, perRecording, type Recording } from '../recording/recording.ts';
import { objectsCalled, objectWith } from './lineage.ts';
import { absent, latestBy, objectsOf, type Ref } from './objects.ts';
import { overlap, skew, type Span } from './spans.ts';

/** An Event over all of its repeats. */
export interface SeenEvent extends Span {
  object: Ref;
  container?: string;
  reason: string;
  message: string;
  isWarning: boolean;
  count: number;
}

const timeOf = ({ at, by, state }: Sighting<Event>): number => (by && Date.parse(lastTimeOf(state) ?? '')) || at;

/** The latest last. */
export const seenEvents = perRecording((recording) =>
  objectsOf<Event>(recording, 'events')
    .map(({ first, last }): SeenEvent => {
      const { involvedObject, reason = '', message = '', type } = last.state;
      const { uid, namespace, kind = '', name = '', fieldPath = '' } = involvedObject;
      const subject = subjectOf(namespace, kind, name);
      const since = timeOf(first);
      const until = timeOf(last);
      // The kubelet knows a node and a static pod by other uids.
      const object = objectWith(recording, uid) ?? latestBy(objectsCalled(recording, subject), since);
      const about = { object: object?.ref ?? absent(subject), container: /\{(.+)\}/.exec(fieldPath)?.[1] };
      const said = { reason, message: oneLine(message, 1000), isWarning: type === 'Warning' };
      return { ...about, ...said, count: countOf(last.state), since, until };
    })
    .sort((a, b) => a.until - b.until),
);

const byObject = indexed(seenEvents, ({ object }) => [object.uid]);

/** Those about the object in that time, the latest last. */
export const eventsAbout = (recording: Recording, { uid }: Pick<Ref, 'uid'>, span: Span): SeenEvent[] =>
  byObject(recording, uid).filter((event) => overlap(event, span, skew));

export const eventEvidence = ({ reason, message, count, until }: SeenEvent): Evidence => ({
  source: 'event',
  at: until,
  text: `${reason}${count > 1 ? ` (${count} times)` : ''}: ${message}`,
});
