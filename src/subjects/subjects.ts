import { admission } from './admission/admission.ts';
import { cluster } from './cluster/cluster.ts';
import { customResources } from './custom-resources/custom-resources.ts';
import { deletions } from './deletions/deletions.ts';
import { events } from './events/events.ts';
import { flux } from './flux/flux.ts';
import { helm } from './helm/helm.ts';
import { containerLogs } from './logs/logs.ts';
import { apiRequests } from './requests/requests.ts';
import { services } from './services/services.ts';
import { storage } from './storage/storage.ts';
import type { Subject } from './subject.ts';
import { workloads } from './workloads/workloads.ts';

/** All that is watched. Guards report in this order. */
export const subjects: Subject[] = [
  flux,
  admission,
  workloads,
  cluster,
  services,
  storage,
  customResources,
  deletions,
  helm,
  events,
  containerLogs,
  apiRequests,
];

export const sources = subjects.flatMap(({ sources }) => sources);

export const guards = subjects.flatMap(({ guard }) => guard ?? []);
