import { partsOf, shortSubject, subjectOf } from '../base/subject.ts';
import { addedTo, type Recording } from '../recording/recording.ts';
import type { Templates } from '../recording/sources/helm-releases.ts';
import { hookOf, objectsCalled, objectWith } from './lineage.ts';
import type { Ref } from './objects.ts';
import { helmReleasesOf, reached, revisionOf } from './releases.ts';
import { skew } from './spans.ts';

/** A sentence, where the order of Helm's hooks withholds an object that is missing, or may withhold what a workload needs. */
export function hookOrder(recording: Recording, release: Ref, object: Ref, needer?: Ref): string | undefined {
  const { records = [], namespace } = helmReleasesOf(recording).find(({ uid }) => uid === release.uid) ?? {};
  const record = records.findLast((each) => !reached(each, /^pending-rollback/));
  if (!record || reached(record, /^deployed/)) return undefined;
  const unmade = addedTo<Templates>(recording, { name: 'helm-templates' })
    .flatMap(({ key, data }) => (key === record.uid ? data.objects : []))
    .map((each) => ({ ...each, subject: subjectOf(namespace, each.kind, each.name) }))
    .filter(({ subject }) => objectsCalled(recording, subject).every(({ since }) => since < record.since - skew));
  const action = revisionOf(record) > 1 ? 'upgrade' : 'install';
  const late = unmade.filter(({ hook }) => hook?.includes(`post-${action}`));
  if (objectWith(recording, object.uid)) {
    const job = late.find(({ kind }) => kind === 'Job');
    const isAwaited = /^(deployment|statefulset|daemonset)$/.test(partsOf(object.subject).kind);
    return job && isAwaited ? `Helm runs the ${job.hook} hook job/${job.name} only once this is ready` : undefined;
  }
  const isIt = ({ subject }: { subject: string }) => subject === object.subject;
  if (late.some(isIt)) return `It is a post-${action} hook, which Helm creates only once the release is ready`;
  const hook = objectWith(recording, needer?.uid);
  return unmade.some(isIt) && hook && hookOf(hook)?.includes(`pre-${action}`)
    ? `Helm creates it only after the pre-${action} hook ${shortSubject(hook.ref.subject)} has completed`
    : undefined;
}
