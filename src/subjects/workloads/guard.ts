import { needsAttention, type Finding } from '../../base/finding.ts';
import { blindSpot } from '../../recording/recording.ts';
import type { Guard } from '../subject.ts';
import { containerFindings } from './containers.ts';
import { finalizing } from './finalizer-source.ts';
import { finalizerFindings } from './finalizers.ts';
import { pods } from './pod-source.ts';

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
