import { admission } from './admission/admission.ts';
import { flux } from './flux/flux.ts';
import { containerLogs } from './logs/logs.ts';
import { apiRequests } from './requests/requests.ts';
import type { Subject } from './subject.ts';
import { workloads } from './workloads/workloads.ts';

/** All that is watched. Guards report in this order. */
const subjects: Subject[] = [flux, admission, workloads, apiRequests, containerLogs];

export const sources = subjects.flatMap(({ sources }) => sources);

export const guards = subjects.flatMap(({ guard }) => guard ?? []);
