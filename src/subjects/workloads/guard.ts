import { needsAttention, type Finding } from '../../base/finding.ts';
import { counted } from '../../base/text.ts';
import { clockTime } from '../../base/time.ts';
import { gapsOf } from '../../recording/lives.ts';
import { blindSpot, type Recording } from '../../recording/recording.ts';
import { namespaces } from '../cluster/namespace-source.ts';
import { seenResources } from '../custom-resources/controllers.ts';
import { customResources } from '../custom-resources/resource-source.ts';
import { finalizing } from '../deletions/finalizer-source.ts';
import { thingOf, thingsOf } from '../facts.ts';
import { Lineage } from '../lineage.ts';
import type { Guard } from '../subject.ts';
import { containerFindings } from './containers.ts';
import { controllers } from './controller-source.ts';
import { finalizerFindings, namespaceFindings } from './finalizers.ts';
import { pods } from './pod-source.ts';

const check = 'workloads';
const subject = 'all namespaces';

export const workloadsGuard: Guard = {
  name: check,
  consults: [...controllers, customResources],

  judge(recording): Finding[] {
    const lineage = new Lineage([
      ...thingsOf(recording, namespaces, ...controllers),
      ...seenResources(recording).map(thingOf),
    ]);
    const found = [...containerFindings(recording), ...finalizerFindings(recording), ...namespaceFindings(recording)]
      .filter(({ subject, timeline }) => !lineage.isExpected(subject, timeline?.[0]?.at ?? recording.endedAt))
      .concat(gapFindings(recording))
      .map((each) => ({ check, ...each }));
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

function gapFindings(recording: Recording): Omit<Finding, 'check'>[] {
  const gaps = gapsOf(recording, pods);
  if (gaps.length === 0) return [];
  const evidence = gaps
    .slice(0, 5)
    .map(({ since, until, reason }) => ({ text: `From ${clockTime(since)} to ${clockTime(until)}: ${reason}` }));
  const message = `the watch of pods had ${counted(gaps.length, 'gap')}, so a pod that failed and was deleted in that time was not seen`;
  return [{ subject, outcome: 'warn', message, evidence }];
}
