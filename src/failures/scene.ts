import { linksTo, type Link } from '../analysers/problem.ts';
import { watchersOf, writersOf } from '../history/controllers.ts';
import { objectWith } from '../history/lineage.ts';
import type { Ref, Tracked } from '../history/objects.ts';
import { distinct } from '../history/pods.ts';
import { requestsOf, resourceOf, senderOf } from '../history/requests/requests.ts';
import type { Span } from '../history/spans.ts';
import { isCustomKind } from '../kube/discovery.ts';
import type { Recording } from '../recording/recording.ts';
import type { Sent } from '../recording/sources/audit-event.ts';
import { isChange, isIncidental, jobRequestsIn } from './job-requests.ts';
import { endedWithChange, type Look } from './looks.ts';

/** What had been done when a test gave up looking at an object. */
export interface Scene extends Span {
  look: Look;
  /** The look ended as soon as it was shown a change. */
  sawChange: boolean;
  ref: Ref;
  /** Absent if there was none of that name. */
  object?: Tracked;
  /** The test's own, until then. */
  writes: Sent[];
  /** The workloads that should have answered them. */
  controllers: Ref[];
  /** They only watch a built-in kind, as many a workload does. */
  areGuessed: boolean;
  /** What those wrote after the last of them. */
  answers: Sent[];
}

/** `isOwn` tells its requests from those of tests that ran beside it. */
export function sceneOf(
  recording: Recording,
  span: Span,
  look: Look,
  [first]: Ref[],
  isOwn: (request: Sent) => boolean = () => true,
): Scene {
  const ref = first ?? { uid: '', subject: '' };
  const object = objectWith(recording, ref.uid);
  const writes = jobRequestsIn(recording, { since: span.since, until: look.until }).filter(
    (each) => isChange(each) && isOwn(each),
  );
  const last = writes.at(-1);
  const writers = object ? writersOf(recording, object) : [];
  // Most operators watch Namespaces or Secrets, and only their own watches a custom kind.
  const isOfKubernetes = object?.sightings.some(({ writer = '' }) => /^kube(let|-)/.test(writer));
  const [watched] = [...writes.toReversed(), look.request]
    .map(resourceOf)
    .filter((resource) => !(isOfKubernetes && resource === object?.resource && !isCustomKind(resource)))
    .map((resource) => ({ resource, watchers: watchersOf(recording, resource) }))
    .filter(({ watchers }) => watchers.length > 0)
    .sort((a, b) => a.watchers.length - b.watchers.length);
  const controllers = writers.length > 0 ? writers : (watched?.watchers ?? []);
  const answers = requestsOf(recording).filter(
    (each) =>
      each.at >= (last?.at ?? span.since) &&
      each.at <= look.until &&
      isChange(each) &&
      isOwn(each) &&
      !isIncidental(each) &&
      controllers.some(({ uid }) => uid === senderOf(recording, each)?.uid),
  );
  return {
    since: span.since,
    until: look.until,
    look,
    sawChange: endedWithChange(recording, look),
    ref,
    object,
    writes,
    controllers: distinct(controllers),
    areGuessed: object !== undefined && writers.length === 0 && !isCustomKind(watched?.resource ?? ''),
    answers,
  };
}

/** What a controller has always logged or been refused counts only against one that has done nothing. */
export const linksToControllers = ({ controllers, areGuessed, answers, writes }: Scene): Link[] => [
  ...linksTo(areGuessed ? 'installed' : 'controller', controllers),
  ...linksTo('meanwhile', controllers),
  ...linksTo('hinders', answers.length === 0 && writes.length > 0 ? controllers : []),
];
