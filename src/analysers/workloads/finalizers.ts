import type { V1Namespace } from '@kubernetes/client-node';
import { wording, type Finding } from '../../base/finding.ts';
import { clockTime, formatDuration } from '../../base/time.ts';
import { isExpected } from '../../history/lineage.ts';
import { allObjects, objectsOf, servedKinds } from '../../history/objects.ts';
import { graceEndOf } from '../../history/pods.ts';
import type { Raw } from '../../kube/objects.ts';
import { conditionText } from '../../readiness/verdict.ts';
import { sourceOfKind } from '../../recording/entry.ts';
import { accessesOf, seenUntil, type Recording } from '../../recording/recording.ts';
import { statusEvidence } from '../problem.ts';

const stuckAfter = 60_000;

const stays = (at: number) => [{ at, what: 'deleted, but stays', bad: true }];

export function finalizerFindings(recording: Recording): Omit<Finding, 'check'>[] {
  const stuck = allObjects(recording).flatMap((object) => {
    const { ref, gone, last } = object;
    const { deletionTimestamp = '', finalizers = [] } = last.state.metadata;
    const at = Date.parse(deletionTimestamp) || Infinity;
    if (gone || finalizers.length === 0 || at === Infinity || isExpected(recording, ref, at)) return [];
    if (seenUntil(recording) - Math.max(at, graceEndOf(recording, object)) < stuckAfter) return [];
    return {
      subject: ref.subject,
      outcome: 'warn' as const,
      message: `has been stuck for ${formatDuration(seenUntil(recording) - at)} on ${finalizers.join(', ')}`,
      advice: [`It was deleted at ${clockTime(at)}. Check the controller that should remove the finalizer.`],
      timeline: stays(at),
    };
  });
  const unlisted = [...servedKinds(recording).keys()].flatMap((kind) => {
    const access = accessesOf(recording, { name: sourceOfKind(kind) }).at(-1);
    // Events have no finalizers.
    return access?.type === 'unreadable' && kind !== 'events' ? `${kind}: ${access.reason}` : [];
  });
  if (unlisted.length === 0 || recording.clusterDeleted) return stuck;
  const said = wording(`${unlisted.length} of the cluster's kinds could not be listed`, ...unlisted.slice(0, 5));
  return [...stuck, { subject: 'finalizers', outcome: 'warn', ...said }];
}

// The namespace's controller tries again within seconds, and only waits longer when it keeps failing.
const failingFor = 10_000;

/** A namespace's own finalizer is in its spec. It stays while any API cannot be asked what it has there. */
export function namespaceFindings(recording: Recording): Omit<Finding, 'check'>[] {
  if (recording.clusterDeleted) return [];
  const namespaces = objectsOf<Raw<V1Namespace>>(recording, 'namespaces');
  return namespaces.flatMap(({ ref, last, gone, deletedAt: at = Infinity }) => {
    const failure = last.state.status?.conditions?.find(
      ({ type, status, message }) =>
        status === 'True' && (type === 'NamespaceDeletionDiscoveryFailure' || message?.includes('webhook')),
    );
    if (!failure || gone || seenUntil(recording) - at < failingFor || isExpected(recording, ref, at)) return [];
    return {
      subject: ref.subject,
      outcome: 'warn' as const,
      message: 'cannot be deleted, because an API does not answer',
      evidence: [statusEvidence(conditionText(failure))],
      advice: ['Remove the APIService or the webhook that it names, or bring back what serves it.'],
      timeline: stays(at),
    };
  });
}
