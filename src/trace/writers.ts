import { shortSubject } from '../base/subject.ts';
import { isChange, isDeletion } from '../failures/job-requests.ts';
import type { Tracked } from '../history/objects.ts';
import { isKubernetes, requestsAbout, senderOf, watchLead } from '../history/requests/requests.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { Recording } from '../recording/recording.ts';
import type { Sent } from '../recording/sources/audit-event.ts';

export interface Written {
  at: number;
  writer?: string;
}

// In milliseconds: the audit log and the watch tell of one write at nearly the same time.
const watchLag = { least: -watchLead, most: 500 };

const mostInLag = 50;

const isInDeletion = (version?: KubeObject): boolean => version?.metadata.deletionTimestamp !== undefined;

const isOfKubernetes = (manager = ''): boolean => /^(kubelet$|kube-)/.test(manager);

/**
 * Who made each version, and who deleted the object. A field manager is often only "manager", so the audit log's
 * workload is preferred. So is its time, which orders a controller's writes and the job's exactly.
 */
export function writersOf(recording: Recording, object: Tracked): { versions: Written[]; deletion?: Written } {
  const writes = requestsAbout(recording, object).filter(isChange);
  const nameOf = (write: Sent, manager?: string) => {
    const workload = senderOf(recording, write);
    return workload ? shortSubject(workload.subject) : (manager ?? write.by.program);
  };
  const programs = new Set(writes.flatMap(({ by }) => by.program || []));
  let [next, latest] = [0, -Infinity];
  const versions = object.sightings.map(({ at, by, writer, state }, index) => {
    while ((writes[next]?.at ?? Infinity) < at - watchLag.most) next++;
    const beginsDeletion = isInDeletion(state) && !isInDeletion(object.sightings[index - 1]?.state);
    // A write that changes nothing makes no version, so the first in time need not be the one.
    const fits = (write: Sent) => {
      if (beginsDeletion || isDeletion(write)) return beginsDeletion && isDeletion(write);
      if (programs.has(writer?.toLowerCase() ?? '')) return write.by.program === writer?.toLowerCase();
      return !isOfKubernetes(writer) || isKubernetes(write.by);
    };
    const recent = by ? [] : writes.slice(next, next + mostInLag).filter((each) => each.at <= at - watchLag.least);
    const write = recent.find(fits);
    if (write) next += recent.indexOf(write) + 1;
    // The page knows a version by its time.
    latest = Math.max(latest + 1, write?.at ?? at);
    // A deletion changes no field that anybody manages.
    const manager = beginsDeletion ? undefined : writer;
    return { at: latest, writer: write ? nameOf(write, manager) : manager };
  });
  const goneAt = object.gone?.at;
  if (goneAt === undefined) return { versions };
  // One that waited for a finalizer goes with the write that removes it.
  const last = writes.findLast(({ at }) => at <= goneAt - watchLag.least && at >= goneAt - watchLag.most);
  const isIts = last && (isDeletion(last) || object.last.state.metadata.finalizers?.length);
  return { versions, deletion: isIts ? { at: Math.max(latest, last.at), writer: nameOf(last) } : { at: goneAt } };
}
