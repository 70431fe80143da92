import { subjectOf } from '../../base/subject.ts';
import { addedTo, indexed, perRecording, type Recording } from '../../recording/recording.ts';
import {
  isDryRun,
  type Requester,
  type RequestsOfOne,
  type RequestTarget,
  type Sent,
} from '../../recording/sources/audit-event.ts';
import { absent, latestBy, namesakes, servedKinds, type Ref, type Tracked } from '../objects.ts';
import { seenPods } from '../pods.ts';
import { during, skew } from '../spans.ts';

const recorded = perRecording((recording): Sent[] =>
  addedTo<RequestsOfOne>(recording, { name: 'requests' })
    .flatMap(({ data: { by, requests } }) => requests.map((each) => ({ ...each, by })))
    .sort((a, b) => a.at - b.at),
);

/** In the order in which they began. */
export const requestsOf = perRecording((recording) => recorded(recording).filter((each) => !isDryRun(each)));

export const dryRunsOf = perRecording((recording) => recorded(recording).filter(isDryRun));

/** Such as `deployments.apps`. */
export const resourceOf = ({ group, resource }: RequestTarget): string => (group ? `${resource}.${group}` : resource);

/** A watch may tell of a write this much before the audit log does. */
export const watchLead = 100;

const byName = indexed(
  (recording) =>
    requestsOf(recording).map((sent) => ({
      sent,
      since: sent.at - (sent.verb === 'delete' ? watchLead : 0),
      until: (sent.lastAt ?? sent.at) + skew,
    })),
  ({ sent }) => [resourceOf(sent), sent.namespace, sent.name],
);

/** Those that name the object, from its creation until it was gone. */
export const requestsAbout = (recording: Recording, object: Tracked): Sent[] =>
  during(byName(recording, object.resource, object.namespace, object.name), object).map(({ sent }) => sent);

/** The workload whose pod has sent it. */
export const senderOf = (recording: Recording, { by }: { by: Requester }): Ref | undefined =>
  seenPods(recording).get(by.podUid ?? '')?.workload;

export const isKubernetes = ({ user }: Requester): boolean =>
  /^system:(serviceaccount:kube-system:|kube-|node:|apiserver)/.test(user);

/** The audit log has only plurals. That of a kind which is not served is taken to be regular. */
export const kindOf = (recording: Recording, target: RequestTarget): string =>
  servedKinds(recording).get(resourceOf(target))?.kind ??
  target.resource.replace(/ies$/, 'y').replace(/(?<=ss)es$|(?<!endpoint)s$/, '');

/** The object that a request at that time was about. */
export function targetOf(recording: Recording, target: RequestTarget, at: number): Ref {
  const { namespace, name = '*' } = target;
  const object = latestBy(namesakes(recording, resourceOf(target), namespace, name), at);
  return object && object.until >= at - skew
    ? object.ref
    : absent(subjectOf(namespace, kindOf(recording, target), name));
}
