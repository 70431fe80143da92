import type { Cause } from '../base/cause.ts';
import { changesBetween } from '../base/fields.ts';
import { leavesOf } from '../base/json-fields.ts';
import { oneLine, shortened } from '../base/text.ts';
import { isChange, isDeletion, requestsOfTheJob } from '../failures/job-requests.ts';
import { unansweredLooks } from '../failures/waits.ts';
import { linesAbout } from '../history/controllers.ts';
import { foldKey } from '../history/logs/digest.ts';
import { allObjects, type Tracked } from '../history/objects.ts';
import { isClusterOwn, seenPods } from '../history/pods.ts';
import { requestsAbout, requestsOf, resourceOf, senderOf, watchLead } from '../history/requests/requests.ts';
import { isRefusal } from '../history/requests/routine.ts';
import { perRecording, type Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';
import type { Test } from '../suites/test.ts';
import { baselineFormat, type Baseline, type ReducedObject, type Value, type Write } from './baseline.ts';

const most = { objects: 5000, writes: 20_000, refusals: 1000, versions: 60, lines: 30, value: 2000 };

/** Kubernetes derives these from other objects, or nobody asserts on them. */
const leftOut =
  /^(endpoints|nodes|(endpointslices|replicasets|controllerrevisions|ipaddresses|customresourcedefinitions|apiservices)\..*)$/;

/** These differ in each run. */
const volatile =
  /\b(clusterIPs?|nodePort|nodeName|(pod|host)IPs?|containerID|imageID|caBundle|volumeName|controller-uid|job-name|uid)\b|kube-api-access|hash|checksum|revision|restartedAt|deletionGracePeriodSeconds|^status\.(init)?containerStatuses/i;

const placeOf = (request: Sent) => ({
  resource: resourceOf(request),
  namespace: request.namespace,
  name: request.name,
});

export const writeOf = (request: Sent): Write => ({
  at: request.at,
  // To apply is to create or to patch, as the object is there or not.
  verb: isDeletion(request) ? 'delete' : request.code === 201 ? 'create' : 'change',
  ...placeOf(request),
  mutatedBy: request.mutatedBy,
});

/** What the two runs are compared by. */
export const reduced = perRecording((recording): Pick<Baseline, 'writes' | 'waits' | 'objects' | 'watches'> => {
  const watches = requestsOf(recording).flatMap((request) => {
    const workload = request.verb === 'watch' && request.code < 400 ? senderOf(recording, request)?.subject : undefined;
    return workload ? { workload, resource: resourceOf(request) } : [];
  });
  return {
    writes: requestsOfTheJob(recording).filter(isChange).slice(0, most.writes).map(writeOf),
    waits: unansweredLooks(recording).map(({ request }) => placeOf(request)),
    objects: allObjects(recording)
      .filter((object) => isOfTheJob(recording, object))
      .slice(0, most.objects)
      .map((object) => reducedObject(recording, object)),
    watches: [...new Map(watches.map((each) => [`${each.workload} ${each.resource}`, each])).values()],
  };
});

/** `causes` are those of the same recording. Its texts still have to be filtered. */
export const baselineOf = (recording: Recording, tests: Test[], causes: Cause[], commit?: string): Baseline => ({
  format: baselineFormat,
  commit,
  tests: tests
    .filter(({ outcome }) => outcome === 'passed')
    .map(({ name, start, end, namespace }) => ({ name, start, end, namespace })),
  ...reduced(recording),
  refusals: requestsOfTheJob(recording)
    .filter((request) => isWrite(request) && isRefusal(request))
    .slice(0, most.refusals)
    .map((each) => ({ at: each.at, ...placeOf(each), message: oneLine(each.failure?.message ?? '', 300) })),
  problems: causes.map(({ subject, reason, message }) => ({ subject, reason, message })),
});

function isOfTheJob(recording: Recording, object: Tracked): boolean {
  const { uid, resource, name, first, sightings, gone } = object;
  const pod = seenPods(recording).get(uid);
  if (
    leftOut.test(resource) ||
    name === 'kube-root-ca.crt' ||
    (pod && (pod.controller ?? isClusterOwn(recording, pod)))
  )
    return false;
  // The objects of a new kind are found by a list too, and so is what a job makes in its first moments.
  const wasThere =
    first.by === 'list' &&
    Date.parse(first.state.metadata.creationTimestamp ?? '') < (requestsOfTheJob(recording)[0]?.at ?? 0) - 1000;
  return !wasThere || sightings.length > 1 || gone !== undefined || requestsAbout(recording, object).some(isChange);
}

/** On a busy machine a watch may be this far behind. */
const longestLag = 3000;

/** For each change that the watch showed, the write that made it: the nearest that keeps the order. */
function writesBehind(seen: { at: number; writer?: string }[], writes: Sent[]): (Sent | undefined)[] {
  let next = Infinity;
  return seen
    .toReversed()
    .map(({ at: time, writer = '' }) => {
      // Kubernetes' own writes are not recorded.
      if (/^(kube-|kubelet)/.test(writer)) return undefined;
      const [write] = writes
        .filter(({ at }) => at < next && at <= time + watchLead && at > time - longestLag)
        .sort((a, b) => Math.abs(a.at - time) - Math.abs(b.at - time));
      next = write?.at ?? next;
      return write;
    })
    .reverse();
}

function reducedObject(recording: Recording, object: Tracked): ReducedObject {
  const { resource, namespace, name, kind, sightings, gone } = object;
  const writes = requestsAbout(recording, object).filter(isChange);
  const kept =
    sightings.length > most.versions ? [...sightings.slice(0, most.versions - 10), ...sightings.slice(-10)] : sightings;
  // The audit log orders a controller's writes and the job's exactly, which two watches do not.
  const told = (at: number, write?: Sent) => ({
    at: write?.at ?? at,
    workload: write && senderOf(recording, write)?.subject,
  });
  const creation = writes.find(({ code }) => code === 201);
  const changes = writes.filter((each) => each !== creation);
  const wasHeld = sightings.at(-1)?.state.metadata.finalizers?.length;
  const [removal] = gone ? writesBehind([gone], wasHeld ? changes : changes.filter(isDeletion)) : [];
  const behind = [creation, ...writesBehind(kept.slice(1), changes)];
  let before = {};
  const versions = kept.flatMap(({ at, by, state }, index) => {
    const leaves = [...leavesOf(state)].filter(([path]) => !volatile.test(path) && path.length < 500);
    const after = Object.fromEntries(
      leaves.map(([path, value]) => [path, typeof value === 'string' ? shortened(value, most.value) : value]),
    );
    const set = changesBetween(before, after) as Record<string, Value | null>;
    before = after;
    return index > 0 && Object.keys(set).length === 0
      ? []
      : { ...told(index === 0 && by ? object.since : at, behind[index]), set };
  });
  const lines = linesAbout(recording, object, object).map(({ line }) => ({
    at: line.at,
    text: oneLine(line.text, 300),
  }));
  const byWording = Map.groupBy(lines, ({ text }) => foldKey(text));
  const eachFew = [...byWording.values()].flatMap((alike) => alike.slice(0, most.lines / 3));
  return {
    resource,
    namespace,
    name,
    kind,
    versions,
    gone: gone && told(gone.at, removal),
    lines: eachFew.slice(0, most.lines),
  };
}
