import { isIn } from '../base/subject.ts';
import { oneLine } from '../base/text.ts';
import { clockTime } from '../base/time.ts';
import { objectWith } from '../history/lineage.ts';
import type { Ref } from '../history/objects.ts';
import { targetOf } from '../history/requests/requests.ts';
import { isRefusal } from '../history/requests/routine.ts';
import type { Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';
import type { Failure } from './failure.ts';
import { isDeletion, lastWriteOf, requestsOfTheJob } from './job-requests.ts';

/** Where a job with no known failure had got to. A suite that stops at its first failure did so there. */
export interface LastStep {
  objects: Ref[];
  sentences: string[];
}

/** `wait` is the last that the job gave up. It may have passed, and the job may have gone on. */
export function lastStepOf(recording: Recording, namespaces: string[], wait?: Failure): LastStep {
  const target = (request: Sent) => targetOf(recording, request, request.lastAt ?? request.at);
  const write = lastWriteOf(recording);
  const later = requestsOfTheJob(recording).filter(({ at, lastAt = at }) => write && lastAt > write.at);
  const deletions = new Map(later.filter(isDeletion).map((each) => [target(each).subject, each.at]));
  // A clean-up reads each object until it is gone. A failure hook lists, and reads logs.
  function isCheck(read: Sent): boolean {
    const { uid, subject } = target(read);
    const isCleanUp = read.at > (deletions.get(subject) ?? Infinity) && objectWith(recording, uid)?.until !== Infinity;
    return read.verb === 'get' && !read.subresource && [200, 404].includes(read.code) && !isCleanUp;
  }
  const request = write && isRefusal(write) ? write : later.findLast(isCheck);
  const isTelling = request && request.by.program !== 'helm' && isIn(namespaces, target(request).subject);
  const waited =
    wait && `The job last waited for something that did not change: it ${wait.name}, until ${clockTime(wait.until)}.`;
  if (!isTelling || (wait && wait.until >= (write?.at ?? 0)))
    return { objects: wait?.objects ?? [], sentences: waited ? [waited] : [] };
  const [object, when] = [target(request), clockTime(request.lastAt ?? request.at)];
  const said = isWrite(request)
    ? `The job's last write, to ${object.subject} at ${when}, was rejected: "${oneLine(request.failure?.message ?? String(request.code), 300)}".`
    : `The job last read ${object.subject}, at ${when}${request.code === 404 ? ', and did not find it' : ''}.`;
  return { objects: [object], sentences: waited ? [waited, said] : [said] };
}
