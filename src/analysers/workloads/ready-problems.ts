import type { V2HorizontalPodAutoscaler } from '@kubernetes/client-node';
import { times } from '../../base/text.ts';
import { eventEvidence, eventsAbout } from '../../history/events.ts';
import { objectsOf } from '../../history/objects.ts';
import { isClusterOwn, seenPods } from '../../history/pods.ts';
import { overdueAt } from '../../history/spans.ts';
import type { Raw } from '../../kube/objects.ts';
import { conditionText } from '../../readiness/verdict.ts';
import type { Recording } from '../../recording/recording.ts';
import { problemsIn, type Problem } from '../problem.ts';
import { inContainer, specOf } from './diagnosis.ts';
import { asks, probeAnswer } from './run-faults.ts';

// What can be wrong with a workload whose pods are all Ready.

export const failingLivenessProbes = (recording: Recording): Problem[] =>
  [...seenPods(recording).values()].flatMap((pod): Problem | [] => {
    const events = eventsAbout(recording, pod, pod);
    const event = events.findLast(({ message, count }) => message.startsWith('Liveness probe') && count >= 3);
    const wasKilled = events.some(({ message }) => message.includes('failed liveness probe'));
    if (!event || wasKilled || isClusterOwn(recording, pod)) return [];
    const { container = '', count, since, until } = event;
    // The kubelet sends 25 Events about a pod, and then only one in five minutes.
    const isCutOff = events.reduce((sum, each) => sum + each.count, 0) >= 20 && count >= 15;
    return {
      object: pod.workload,
      reason: 'liveness-probe:not-yet-fatal',
      message: `has failed its liveness probe${asks(specOf(pod, container), 'liveness')} ${times(count)}${inContainer(pod, container)}, and has not been killed yet${probeAnswer(event)}`,
      field: { key: 'livenessProbe' },
      since,
      until: isCutOff ? Infinity : overdueAt(until, (until - since) / (count - 1)),
      evidence: [eventEvidence(event)],
    };
  });

export const idleAutoscalers = (recording: Recording): Problem[] =>
  problemsIn(
    objectsOf<Raw<V2HorizontalPodAutoscaler>>(recording, 'horizontalpodautoscalers.autoscaling'),
    ({ status }) =>
      status?.conditions?.find(({ status, reason }) => status === 'False' && reason?.startsWith('Failed')),
    ({ fault }) => ({
      reason: 'cannot-autoscale',
      message: `cannot scale: ${fault.message?.replace(/^the HPA (controller )?was /, '')}`,
      remedy: fault.message?.includes('pods.metrics.k8s.io') ? 'install metrics-server, which kind lacks.' : undefined,
      seen: [conditionText(fault)],
    }),
  );
