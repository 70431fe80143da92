import { partsOf, shortSubject } from '../base/subject.ts';
import { listed } from '../base/text.ts';
import type { Ref } from '../history/objects.ts';
import { isKubernetes, requestsOf, resourceOf, targetOf } from '../history/requests/requests.ts';
import { isRefusal } from '../history/requests/routine.ts';
import type { Span } from '../history/spans.ts';
import { isCustomKind } from '../kube/discovery.ts';
import { indexed, perRecording, type Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';

/** Those of the job's own programs, such as kubectl or a test binary, and not of its pods. */
export const requestsOfTheJob = perRecording((recording) => {
  const outside = requestsOf(recording).filter(
    ({ by }) => !by.podUid && !isKubernetes(by) && !localOperators(recording).has(by.program),
  );
  const polls = pollsAmong(outside);
  const all = outside.filter((each) => !isIncidental(each) || polls.has(each)).map(withPlainName);
  // Of reads that were noted as one, either the first or the last may be such a sequel.
  const byEnd = all.toSorted((a, b) => (a.lastAt ?? a.at) - (b.lastAt ?? b.at));
  const sequels = new Set([all, byEnd].flatMap((each) => each.filter(followsAbsence)));
  return all
    .filter((request) => !sequels.has(request))
    .flatMap(unfolded)
    .sort((a, b) => a.at - b.at);
});

/** Clients ask for these by themselves, and every failure hook reads Events. */
export const isIncidental = ({ resource }: Sent): boolean => /^(events|leases|\w+reviews)$/.test(resource);

/** The incidental reads that were repeated with no write between them, and so are a test's check after all. */
function pollsAmong(requests: Sent[]): Set<Sent> {
  let writes = 0;
  const alike = Map.groupBy(requests, (each) => {
    if (isWrite(each)) writes++;
    return isIncidental(each) && [writes, each.verb, each.resource, each.namespace, each.name, each.query].join(' ');
  });
  alike.delete(false);
  return new Set([...alike.values()].filter((all) => all.reduce((sum, { count = 1 }) => sum + count, 0) >= 3).flat());
}

/** `kubectl describe` reads the object, and then its Events. */
export const isDescribed = (recording: Recording, { at, name, namespace }: Sent): boolean =>
  descriptions(recording, namespace, name).some((each) => each.at >= at && each.at - at < 1000);

const descriptions = indexed(
  (recording) => requestsOf(recording).filter(({ by, resource }) => by.program === 'kubectl' && resource === 'events'),
  ({ namespace, query = '' }) => [namespace, /involvedObject\.name=([^,&]+)/.exec(query)?.[1] ?? '*'],
);

/** Programs outside the cluster, as with `make run`, that watch a whole custom kind and write its status. */
export const localOperators = perRecording((recording) => {
  const outside = requestsOf(recording).filter(
    (each) => !each.by.podUid && !/^kubectl$|\.test$/.test(each.by.program) && isCustomKind(resourceOf(each)),
  );
  function isOperator([, all]: [string, Sent[]]): boolean {
    const watched = new Set(all.flatMap(({ verb, name, resource }) => (verb === 'watch' && !name ? resource : [])));
    // A test may do both to stand in for one, but it also creates the objects.
    for (const { code, resource } of all) if (code === 201) watched.delete(resource);
    return all.some((each) => isChange(each) && each.subresource === 'status' && watched.has(each.resource));
  }
  return new Set([...Map.groupBy(outside, ({ by }) => by.program)].filter(isOperator).map(([program]) => program));
});

/** A proxy is asked for `[scheme:]name[:port]`. */
const withPlainName = (request: Sent): Sent =>
  request.subresource === 'proxy'
    ? { ...request, name: request.name?.replace(/^https?:(?=.*:)|:[^:]*$/g, '') }
    : request;

/** kubectl follows a 404 with a read of the namespace, to choose its words. */
const followsAbsence = ({ verb, resource, name, by }: Sent, index: number, all: Sent[]): boolean =>
  verb === 'get' &&
  resource === 'namespaces' &&
  by.program === 'kubectl' &&
  all.slice(Math.max(0, index - 3), index).some((each) => each.code === 404 && each.namespace === name);

/** Reads that were noted as one may have other steps between them, unless they followed each other quickly. */
function unfolded(request: Sent): Sent[] {
  const { at, lastAt = at, count = 1 } = request;
  const pause = (lastAt - at) / (count - 1);
  if (count < 2 || pause < 500) return [request];
  const single = { ...request, count: undefined, lastAt: undefined };
  return Array.from({ length: count }, (_, index) => ({ ...single, at: Math.round(at + index * pause) }));
}

/** Of reads that were noted as one, the share that falls into the span. */
export const jobRequestsIn = (recording: Recording, { since, until }: Span): Sent[] =>
  requestsOfTheJob(recording).flatMap((request) => {
    const { at, lastAt = at, count = 1, startedAt } = request;
    if (lastAt < since || (startedAt ?? at) > until) return [];
    if (startedAt !== undefined) return { ...request, startedAt: Math.max(since, startedAt), at: Math.min(at, until) };
    if (at >= since && lastAt <= until) return request;
    const pause = (lastAt - at) / (count - 1);
    const [first, last] = [
      Math.max(0, Math.ceil((since - at) / pause)),
      Math.min(count - 1, Math.floor((until - at) / pause)),
    ];
    return last < first
      ? []
      : { ...request, at: at + first * pause, lastAt: at + last * pause, count: last - first + 1 };
  });

/** It is for a container or a Service, and the API server only passes it on. */
export const isPassedOn = ({ subresource = '' }: Sent): boolean =>
  /^(log|exec|attach|portforward|proxy)$/.test(subresource);

/** It went through, and changed or removed an object. */
export const isChange = (request: Sent): boolean =>
  isWrite(request) && request.code < 400 && !isPassedOn(request) && request.subresource !== 'token';

export const isDeletion = ({ verb }: Sent): boolean => verb.startsWith('delete');

/** The job's last, before its clean-up, which only deletes. It may have been refused, as no clean-up is. */
export const lastWriteOf = perRecording((recording) =>
  requestsOfTheJob(recording).findLast((each) => isWrite(each) && (!isDeletion(each) || isRefusal(each))),
);

const verbOf = (write: Sent): string =>
  isDeletion(write) ? 'deleted' : write.verb === 'create' || write.code === 201 ? 'created' : 'changed';

/** Such as `created widget/a and widget/b, and deleted other/widget/c`, in a sentence about an object of `shop`. */
export function describeWrites(recording: Recording, writes: Sent[], about?: Ref): string {
  const nameOf = (write: Sent) => {
    const { subject } = targetOf(recording, write, write.at);
    const name = about && write.namespace === partsOf(about.subject).namespace ? shortSubject(subject) : subject;
    if (write.subresource === 'status') return subject === about?.subject ? 'its status' : `the status of ${name}`;
    return subject === about?.subject ? 'it' : name;
  };
  const created = new Set(writes.filter((write) => verbOf(write) === 'created').map(nameOf));
  const telling = writes.filter((write) => verbOf(write) !== 'changed' || !created.has(nameOf(write)));
  return [...Map.groupBy(telling, verbOf)]
    .map(([verb, alike]) => `${verb} ${listed([...new Set(alike.map(nameOf))])}`)
    .join(', and ');
}

/** Writes that follow each other closer than this are one step of a test. */
const burst = 1000;

/** How many of a test's writes came before its last step. */
export const beforeLastStep = (writes: { at: number }[]): number =>
  Math.max(
    0,
    writes.findLastIndex(({ at }, index) => at - (writes[index - 1]?.at ?? 0) > burst),
  );
