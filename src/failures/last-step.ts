import { isIn } from '../base/subject.ts';
import { oneLine } from '../base/text.ts';
import { clockTime } from '../base/time.ts';
import type { Ref } from '../history/objects.ts';
import { targetOf } from '../history/requests/requests.ts';
import { isRefusal } from '../history/requests/routine.ts';
import type { Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';
import type { Failure } from './failure.ts';
import { isDeletion, requestsOfTheJob } from './job-requests.ts';

/** Where a job with no known failure had got to. A suite that stops at its first failure did so there. */
export interface LastStep {
  objects: Ref[];
  sentences: string[];
}

/** `wait` is the last that the job gave up. It may have passed, and the job may have gone on. */
export function lastStepOf(recording: Recording, namespaces: string[], wait?: Failure): LastStep {
  const target = (request: Sent) => targetOf(recording, request, request.lastAt ?? request.at);
  const requests = requestsOfTheJob(recording).filter(
    (each) => each.by.program !== 'helm' && (namespaces.length === 0 || isIn(namespaces, target(each).subject)),
  );
  // A clean-up only deletes, and reads until each object is gone. A failure hook lists, and reads logs.
  const write = requests.findLast((each) => isWrite(each) && !isDeletion(each));
  const deleted = new Set(requests.filter(isDeletion).map((each) => target(each).subject));
  const isCheck = (each: Sent) =>
    each.verb === 'get' && !each.subresource && (each.code < 400 || !deleted.has(target(each).subject));
  const read = requests.filter((each) => (each.lastAt ?? each.at) > (write?.at ?? Infinity)).findLast(isCheck);
  const request = write && isRefusal(write) ? write : read;
  const waited =
    wait && `The job last waited for something that did not change: it ${wait.name}, until ${clockTime(wait.until)}.`;
  if (!request || (wait && wait.until >= (write?.at ?? 0)))
    return { objects: wait?.objects ?? [], sentences: waited ? [waited] : [] };
  const [object, when] = [target(request), clockTime(request.lastAt ?? request.at)];
  const said = isWrite(request)
    ? `The job's last write, to ${object.subject} at ${when}, was rejected: "${oneLine(request.failure?.message ?? String(request.code), 300)}".`
    : `The job last read ${object.subject}, at ${when}${request.code === 404 ? ', and did not find it' : ''}.`;
  return { objects: [object], sentences: waited ? [waited, said] : [said] };
}
