import { needsAttention, type Finding } from '../../base/finding.ts';
import { counted } from '../../base/text.ts';
import { clockTime } from '../../base/time.ts';
import { sourceOfKind } from '../../recording/entry.ts';
import { gapsOf } from '../../recording/lives.ts';
import { blindSpot, discoveryName, type Recording } from '../../recording/recording.ts';
import type { Guard } from '../analyser.ts';
import { containerFindings } from './container-findings.ts';
import { finalizerFindings, namespaceFindings } from './finalizers.ts';

const pods = { name: sourceOfKind('pods') };
const check = 'workloads';
const subject = 'all namespaces';

export const workloadsGuard: Guard = {
  name: check,

  judge(recording): Finding[] {
    const found = [containerFindings, finalizerFindings, namespaceFindings, gapFindings]
      .flatMap((judge) => judge(recording))
      .map((each) => ({ check, ...each }));
    const blind = blindSpot(recording, pods) ?? blindSpot(recording, { name: discoveryName });
    const seen = found.filter((each) => needsAttention(each) && each.subject !== 'finalizers');
    if (blind) return [...seen, { check, subject, outcome: 'warn', message: `could not be read: ${blind}` }];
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
