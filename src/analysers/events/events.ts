import { partsOf } from '../../base/subject.ts';
import { times } from '../../base/text.ts';
import { eventEvidence, seenEvents } from '../../history/events.ts';
import { overdueAt } from '../../history/spans.ts';
import type { Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import type { Problem } from '../problem.ts';

/** Warnings. Most are another analyser's evidence; one that keeps coming for any other object is a hint of its own. */
export const events: Analyser = { name: 'Events', problems: repeatedWarnings };

const judgedElsewhere =
  /^(pod|replicaset|deployment|statefulset|daemonset|job|node|persistentvolumeclaim|endpoints|helmrelease)$/;

function repeatedWarnings(recording: Recording): Problem[] {
  return seenEvents(recording)
    .filter(
      ({ object, isWarning, count }) => isWarning && count >= 3 && !judgedElsewhere.test(partsOf(object.subject).kind),
    )
    .map((event) => ({
      object: event.object,
      reason: 'repeated-warning',
      message: `was warned of ${times(event.count)}: ${event.reason}: ${event.message}`,
      since: event.since,
      until: overdueAt(event.until, event.lastGap),
      evidence: [eventEvidence(event)],
      clues: [{ text: event.message }],
    }));
}
