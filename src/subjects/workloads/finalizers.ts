import { wording, type Finding } from '../../base/finding.ts';
import { clockTime, formatDuration } from '../../base/time.ts';
import { livesOf } from '../../recording/lives.ts';
import { blindSpot, entriesOf, type Recording } from '../../recording/recording.ts';
import { namespaces } from '../cluster/namespace-source.ts';
import { finalizing, type Finalizing } from '../deletions/finalizer-source.ts';
import { conditionText, deletionOf } from '../facts.ts';

// A volume's claim, or an owner, rightly waits out the 30 s that its pods have to stop.
const stuckAfter = 60_000;

export function finalizerFindings(recording: Recording): Omit<Finding, 'check'>[] {
  const present = new Map<string, Finalizing>();
  for (const entry of entriesOf(recording, finalizing)) {
    if (entry.type === 'seen') present.set(entry.key, entry.data);
    if (entry.type === 'gone') present.delete(entry.key);
  }
  const unlisted = [...present].flatMap(([kind, each]) => ('unreadable' in each ? `${kind}: ${each.unreadable}` : []));
  const stuck = [...present].flatMap(([subject, each]) =>
    'due' in each && !each.expected ? judge(subject, each, recording.endedAt) : [],
  );
  if (unlisted.length === 0 || recording.clusterDeleted) return stuck;
  const said = wording(`${unlisted.length} of the cluster's kinds could not be listed`, ...unlisted.slice(0, 5));
  return [...stuck, { subject: 'finalizers', outcome: 'warn', ...said }];
}

function judge(subject: string, { finalizers, due }: { finalizers: string[]; due: string }, now: number) {
  const at = Date.parse(due);
  if (now - at < stuckAfter) return [];
  const message = `has been stuck for ${formatDuration(now - at)} on ${finalizers.join(', ')}`;
  const advice = [`It was deleted at ${clockTime(at)}. Check the controller that should remove the finalizer.`];
  return [
    { subject, outcome: 'warn' as const, message, advice, timeline: [{ at, what: 'deleted, but stays', bad: true }] },
  ];
}

// The namespace's controller tries again within seconds, and only waits longer when it keeps failing.
const failingFor = 10_000;

/** A namespace's own finalizer is in its spec. It stays while any API cannot be asked what it has there. */
export function namespaceFindings(recording: Recording): Omit<Finding, 'check'>[] {
  if (recording.clusterDeleted || blindSpot(recording, namespaces)) return [];
  return livesOf(recording, namespaces).flatMap((life) => {
    const { subject, conditions } = life.last.state;
    const failure = conditions.find(
      ({ type, message }) => type === 'NamespaceDeletionDiscoveryFailure' || message?.includes('webhook'),
    );
    const at = deletionOf(life) ?? Infinity;
    // One read cannot tell for how long it has been so.
    if (!failure || life.gone || (!life.first.state.deleting && recording.endedAt - at < failingFor)) return [];
    return {
      subject,
      outcome: 'warn' as const,
      message: 'cannot be deleted, because an API does not answer',
      evidence: [{ source: 'status' as const, text: conditionText(failure) }],
      advice: ['Remove the APIService or the webhook that it names, or bring back what serves it.'],
      timeline: [{ at, what: 'deleted, but stays', bad: true }],
    };
  });
}
