import { needsAttention, type Finding } from '../base/finding.ts';
import { finalizing } from '../recording/finalizer-source.ts';
import { pods } from '../recording/pod-source.ts';
import { blindSpot } from '../recording/recording.ts';
import type { Guard } from './guard.ts';
import { containerFindings } from './workloads/containers.ts';
import { finalizerFindings } from './workloads/finalizers.ts';

const check = 'workloads';
const subject = 'all namespaces';

export const workloadsGuard: Guard = {
  name: check,

  judge(recording): Finding[] {
    const found = [...containerFindings(recording), ...finalizerFindings(recording)].map((each) => ({
      check,
      ...each,
    }));
    const blind = blindSpot(recording, pods) ?? blindSpot(recording, finalizing);
    if (blind) {
      return [
        ...found.filter(needsAttention),
        { check, subject, outcome: 'warn', message: `could not be read: ${blind}` },
      ];
    }
    if (found.some(needsAttention)) return found;
    const message = recording.clusterDeleted
      ? 'no lasting crash loop, OOM kill or failed pull, until the job deleted the cluster'
      : 'no lasting crash loop, OOM kill, failed pull or stuck finalizer';
    return [{ check, subject, outcome: 'pass', message }, ...found];
  },
};
