import { times } from '../../base/text.ts';
import type { Recording } from '../../recording/recording.ts';
import type { Subject } from '../subject.ts';
import { overdueAt, partsOf, type Trouble } from '../trouble.ts';
import { eventEvidence, seenEvents } from './event-index.ts';
import { events as source } from './event-source.ts';

/** Warnings. Most are another subject's evidence; one that keeps coming for any other object is a hint of its own. */
export const events: Subject = { sources: [source], troubles: repeatedWarnings };

const judgedElsewhere = /^(pod|replicaset|deployment|statefulset|daemonset|job|node|persistentvolumeclaim|endpoints)$/;

function repeatedWarnings(recording: Recording): Trouble[] {
  return seenEvents(recording)
    .filter(({ subject, isWarning, count }) => isWarning && count >= 3 && !judgedElsewhere.test(partsOf(subject).kind))
    .map((event) => ({
      subject: event.subject,
      reason: 'repeated-warning',
      message: `was warned of ${times(event.count)}: ${event.reason}: ${event.message}`,
      since: event.since,
      until: overdueAt(event.until, event.lastGap),
      weight: 'doubtful',
      evidence: [eventEvidence(event)],
      clues: [{ text: event.message }],
      explains: () => false,
    }));
}
