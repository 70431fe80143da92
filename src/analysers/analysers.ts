import { admission } from './admission/admission.ts';
import type { Analyser } from './analyser.ts';
import { cluster } from './cluster/cluster.ts';
import { customResources } from './custom-resources/custom-resources.ts';
import { deletions } from './deletions/deletions.ts';
import { flux } from './flux/flux.ts';
import { helm } from './helm/helm.ts';
import { images } from './images/images.ts';
import { logs } from './logs/logs.ts';
import { network } from './network/network.ts';
import { requests } from './requests/requests.ts';
import { runner } from './runner/runner.ts';
import { services } from './services/services.ts';
import { storage } from './storage/storage.ts';
import { workloads } from './workloads/workloads.ts';

/** Guards report in this order. */
export const analysers: Analyser[] = [
  flux,
  admission,
  workloads,
  images,
  cluster,
  network,
  runner,
  services,
  storage,
  customResources,
  deletions,
  helm,
  logs,
  requests,
];

export const guards = analysers.flatMap(({ guard }) => guard ?? []);
