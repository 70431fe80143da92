import { subjectOf } from '../base/subject.ts';
import { formatDuration } from '../base/time.ts';
import { times } from '../base/text.ts';
import { absent, namesakes, objectsOf, servedKinds, type Ref, type Tracked } from '../history/objects.ts';
import { kindOf, resourceOf, watchLead } from '../history/requests/requests.ts';
import { overlap, type Span } from '../history/spans.ts';
import { fitsSelector } from '../kube/label-selector.ts';
import { sourceOfKind } from '../recording/entry.ts';
import { stateAt } from '../recording/lives.ts';
import { perRecording, whyUnread, type Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';
import { isChange, isDeletion, jobRequestsIn } from './job-requests.ts';

/** The job read the same thing once, or again and again, or watched it. */
export interface Look extends Span {
  /** The last of them. */
  request: Sent;
  /** Of reads. A watch has none. */
  count: number;
}

/** A test that checks that nothing changes, or looks at what is on its way, rarely does so for this long. */
export const certainWait = 20_000;

/** A longer pause between two reads begins another look. */
const longestPause = 11_000;

/** In the order in which they ended. Helm's waits show in its releases. */
export function looksAmong(requests: Sent[]): Look[] {
  const looks: Look[] = [];
  const latest = new Map<string, Look>();
  const lastWrites = new Map<string, number>();
  let lastChange = 0;
  for (const request of requests) {
    const { at, lastAt = at, startedAt = at, count = 1, verb, namespace, name, subresource, by } = request;
    const target = [resourceOf(request), namespace, name].join(' ');
    if (isWrite(request)) lastWrites.set(target, at);
    if (isChange(request)) lastChange = at;
    if (isWrite(request) || by.program === 'helm') continue;
    const key = [target, subresource, selectorOf(request)].join(' ');
    const earlier = latest.get(key);
    const reads = verb === 'watch' ? 0 : count;
    // What follows the job's own change of the object waits for something else. Only a steady poll goes on across
    // other changes, which are then those of tests beside it.
    const isSteady = (look: Look) =>
      startedAt - look.until <= (lastChange > look.until ? 2 * pauseOf(look) + 500 : longestPause);
    // A watch follows its own first read at once, or another watch. One that has ended, as that of `kubectl delete`, was a whole wait.
    const follows = ({ request, since, until }: Look) => startedAt - (request.verb === 'watch' ? until : since) <= 1000;
    const goesOn = (look: Look) =>
      // Another program's write may fall among reads that were noted as one.
      (lastWrites.get(target) ?? 0) <= look.until &&
      (verb === 'watch' ? follows(look) : look.request.startedAt === undefined && isSteady(look));
    if (earlier && goesOn(earlier))
      Object.assign(earlier, { until: Math.max(earlier.until, lastAt), count: earlier.count + reads, request });
    else {
      const look = { since: startedAt, until: lastAt, count: reads, request };
      latest.set(key, look);
      looks.push(look);
    }
  }
  return looks.sort((a, b) => a.until - b.until);
}

// The query is decoded, so a selector's own signs stand in it as they are.
export const selectorOf = ({ query = '' }: Sent): string | undefined => /(?:^|&)labelSelector=([^&]*)/.exec(query)?.[1];

const byNamespace = perRecording((recording, resource) =>
  Map.groupBy(objectsOf(recording, resource), ({ namespace }) => namespace),
);

/** All that it could have been shown while it looked. */
export function objectsUnder(recording: Recording, look: Look): Tracked[] {
  const { namespace, name } = look.request;
  const resource = recordedResourceOf(look);
  const selector = selectorOf(look.request);
  const all = name
    ? namesakes(recording, resource, namespace, name)
    : namespace
      ? (byNamespace(recording, resource).get(namespace) ?? [])
      : objectsOf(recording, resource);
  const fits = ({ sightings }: Tracked) =>
    !selector || sightings.some(({ state }) => fitsSelector(selector, state.metadata.labels));
  return all.filter((each) => overlap(each, look, 100) && fits(each));
}

export const isOfEvents = ({ request }: Look): boolean => /^events(\.events\.k8s\.io)?$/.test(resourceOf(request));

// Two groups serve the same Events.
const recordedResourceOf = (look: Look): string => (isOfEvents(look) ? 'events' : resourceOf(look.request));

/** Nothing is known of what it was shown, as of Leases, of metrics, or of a kind that could not be read. */
export function isUnrecorded(recording: Recording, look: Look): boolean {
  const resource = recordedResourceOf(look);
  const name = sourceOfKind(resource);
  const isMissed = !recording.entries.has(name) || whyUnread(recording, { name });
  return servedKinds(recording).has(resource) && Boolean(isMissed);
}

/** What it saw last. Where that was nothing, or Events, of which it may have wanted any, what it asked for. */
export function refsUnder(recording: Recording, look: Look): Ref[] {
  const selector = selectorOf(look.request);
  const present = objectsUnder(recording, look).filter((each) => {
    const state = stateAt(each, Math.max(look.until, each.first.at));
    return state && (!selector || fitsSelector(selector, state.metadata.labels));
  });
  return present.length > 0 && !isOfEvents(look)
    ? present.map(({ ref }) => ref)
    : [absent(subjectAskedFor(recording, look))];
}

export const subjectAskedFor = (recording: Recording, { request }: Look): string =>
  subjectOf(request.namespace, kindOf(recording, request), request.name ?? '*');

/** The times at which any of it appeared, changed or went, in order. */
export const changesUnder = (recording: Recording, look: Look): number[] =>
  objectsUnder(recording, look)
    .flatMap(({ sightings, gone }) => [...sightings, gone ?? []].flat().map(({ at }) => at))
    .sort((a, b) => a - b);

/** On a busy machine a watch may tell of a change this much after a read has shown it. */
export const watchLag = 300;

/** It stopped as soon as it was shown a change, so that is what it was waiting for. */
export function endedWithChange(recording: Recording, look: Look): boolean {
  const earliest = look.until - (pauseOf(look) ? 1.5 * pauseOf(look) + 100 : 500);
  // The clean-up after a failure begins at once.
  const cleanUp = jobRequestsIn(recording, { since: look.until, until: look.until + watchLag + watchLead }).find(
    isDeletion,
  );
  const isSeen = (at: number) => at > earliest && at <= look.until + watchLag;
  const isSeenRemoval = (at: number) => isSeen(at) && (at <= look.until || !cleanUp);
  return objectsUnder(recording, { ...look, until: look.until + watchLag }).some(
    ({ sightings, gone }) =>
      (gone && isSeenRemoval(gone.at)) ||
      sightings.some(({ at, state }) => (state.metadata.deletionTimestamp ? isSeenRemoval(at) : isSeen(at))),
  );
}

/** Between two of its reads. 0 for one read, and for a watch. */
export const pauseOf = ({ since, until, count, request }: Look): number =>
  request.verb === 'watch' || count < 2 ? 0 : (until - since) / (count - 1);

/** It read the same again and again, or watched it, and stopped though nothing had changed. */
export function wasGivenUp(recording: Recording, look: Look): boolean {
  const { since, until, count, request } = look;
  // An informer watches a whole kind for as long as its program runs.
  const isRepeated = request.verb === 'watch' ? Boolean(request.name) || request.by.program === 'kubectl' : count >= 3;
  return until - since >= 1000 && isRepeated && !isUnrecorded(recording, look) && !endedWithChange(recording, look);
}

/** Such as `read shop/widget/a 40 times in 20s`. */
export function describeLook(recording: Recording, look: Look): string {
  const { since, until, count, request } = look;
  const selector = selectorOf(request);
  const what = request.name
    ? subjectAskedFor(recording, look)
    : `the ${request.resource}${request.namespace ? ` of ${request.namespace}` : ''}${selector ? ` with ${selector}` : ''}`;
  if (isWrite(request)) return `wrote ${what}`;
  if (request.verb === 'watch') return `watched ${what} for ${formatDuration(until - since)}`;
  const verb = request.subresource === 'log' ? 'read the log of' : request.name ? 'read' : 'listed';
  return `${verb} ${what} ${times(count)}${count > 1 ? ` in ${formatDuration(until - since)}` : ''}`;
}
