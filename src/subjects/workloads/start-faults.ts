import type { Evidence } from '../../base/finding.ts';
import { oneLine } from '../../base/text.ts';
import { statesOf } from '../../recording/lives.ts';
import type { Recording } from '../../recording/recording.ts';
import { nodes } from '../cluster/node-source.ts';
import { eventEvidence, type SeenEvent } from '../events/event-index.ts';
import { conditionText } from '../facts.ts';
import { partsOf, subjectOf } from '../trouble.ts';
import { inContainer, type Diagnosis } from './diagnosis.ts';
import type { PodEpisode } from './pod-episodes.ts';
import { isOfFormat1, type PodState } from './pod-source.ts';

// Why a pod's containers do not get to run.

export function schedulingFault(recording: Recording, { pod }: PodEpisode, state: PodState): Diagnosis | undefined {
  if (state.node || isOfFormat1(state)) return undefined;
  const { spec } = pod;
  const condition = state.conditions?.find(({ type }) => type === 'PodScheduled');
  if (!condition) {
    const scheduler = spec?.schedulerName ?? 'default-scheduler';
    const message = `has a pod that the scheduler "${scheduler}" has not looked at`;
    return { reason: 'unschedulable', message, evidence: [], isTransitional: true };
  }
  const why = obstaclesIn(condition.message ?? condition.reason ?? '');
  const scarce = /Insufficient ([\w./-]*\w)/.exec(why)?.[1];
  const asked = spec?.containers.flatMap(({ requests }) => requests?.[scarce ?? ''] ?? []) ?? [];
  const selector = /node affinity\/selector/.test(why) ? Object.entries(spec?.nodeSelector ?? {}) : [];
  const detail = [
    asked.length > 0 && `. It requests ${asked.join(' + ')} of ${scarce}`,
    selector.length > 0 && `. Its nodeSelector is ${selector.map((pair) => pair.join('=')).join(',')}`,
  ];
  const claims = /volume/i.test(why) ? (spec?.claims ?? []) : [];
  const unfit = /taint|unschedulable/.test(why) ? statesOf(recording, nodes).map(({ subject }) => subject) : [];
  return {
    reason: 'unschedulable',
    message: `cannot be scheduled: ${why}${detail.filter(Boolean).join('')}`,
    brief: 'cannot be scheduled',
    field: scarce && asked[0] ? { key: scarce, value: asked[0] } : selector[0] && { key: 'nodeSelector' },
    evidence: [{ source: 'status', text: conditionText(condition) }],
    needs: [
      ...claims.map((name) => subjectOf(partsOf(state.workload).namespace, 'PersistentVolumeClaim', name)),
      ...unfit,
    ],
    clues: [{ text: why }],
  };
}

/** The scheduler counts every node, so the control plane's taint is in each message, and is rarely the reason. So are the other nodes of a DaemonSet's pod. */
function obstaclesIn(message: string): string {
  const all = message
    .replace(/^0\/\d+ nodes are available: /, '')
    .replace(/\.? (no new claims to deallocate, )?preemption: .*|\. not found$|\.$/, '')
    .split(/, (?=\d+ )/);
  const others = all.filter(
    (each) =>
      !/untolerated taint( \{node-role\.kubernetes\.io\/control-plane|\(s\)$)|satisfy plugin\(s\) \[NodeAffinity/.test(
        each,
      ),
  );
  return (others.length > 0 ? others : all).join(', ');
}

export function pullFault(recording: Recording, { pod, states }: PodEpisode, state: PodState): Diagnosis | undefined {
  const container = state.containers.find(({ pull }) => pull);
  if (!container?.pull) return undefined;
  const { image = container.pull.image, pullPolicy } =
    pod.spec?.containers.find(({ name }) => name === container.name) ?? {};
  // While it backs off, an older kubelet no longer says why.
  const errors = states.flatMap(({ containers }) =>
    containers.flatMap(({ name, pull }) => (name === container.name && pull ? pull.error : [])),
  );
  const error = errors.findLast((each) => !each.startsWith('Back-off')) ?? container.pull.error;
  const said = {
    reason: 'image-pull',
    evidence: [{ source: 'status', text: error }] satisfies Evidence[],
    backOff: 60_000,
  };
  const onNode = statesOf(recording, nodes).find(({ subject }) => partsOf(subject).name === state.node)?.names ?? [];
  const named = /[:@][^/]*$/.test(image) ? image : `${image}:latest`;
  if (
    pullPolicy === 'Always' &&
    onNode.some((each) => each === named || each.replace(/^docker\.io\/(library\/)?/, '') === named)
  ) {
    return {
      ...said,
      message: `cannot pull ${image}. The node has that image, but the pull policy is Always${named.endsWith(':latest') ? ', the default for "latest"' : ''}`,
      remedy: 'set imagePullPolicy: IfNotPresent.',
      field: { key: 'image', value: image },
    };
  }
  // Each layer of the runtime repeats the image's name before the one that knows why.
  const why = error.replace(
    /^(?:.*?(?:ErrImagePull|rpc error.*? desc =|failed to (?:pull and unpack image|resolve (?:reference|image))(?: "[^"]*")?|failed to do request):? )+/,
    '',
  );
  return { ...said, message: `cannot pull ${image}: ${oneLine(why, 300)}`, field: { key: 'image', value: image } };
}

export function creationFault({ pod }: PodEpisode, state: PodState, events: SeenEvent[]): Diagnosis | undefined {
  const refused = state.containers.find(
    ({ waiting = '' }) => /Error$/.test(waiting) && waiting !== 'RunContainerError',
  );
  if (refused) {
    const text = refused.waitingMessage ?? refused.waiting ?? '';
    return {
      reason: 'container-config',
      message: `cannot start${inContainer(refused.name, pod.spec?.containers ?? [])}: ${text.replace(/ \(pod: .*/, '')}`,
      evidence: [{ source: 'status', text: `${refused.waiting}: ${text}` }],
      clues: [{ text }],
      backOff: 15_000,
    };
  }
  if (state.containers.some(({ runningSince, exit }) => runningSince ?? exit)) return undefined;
  // The kubelet's summary of all volumes says less than its word on the one that fails.
  const warnings = events.filter(({ isWarning, reason }) => isWarning && reason !== 'FailedScheduling');
  const event = warnings.findLast(({ message }) => !/timed out waiting/.test(message)) ?? warnings.at(-1);
  return {
    reason: event ? 'pod-setup' : 'slow-start',
    message: event ? `cannot start: ${event.message}` : `is still starting on ${state.node}`,
    brief: event && 'cannot start',
    evidence: warnings.slice(-3).map(eventEvidence),
    clues: event && [{ text: event.message }],
    needs: event ? [] : [subjectOf(undefined, 'Node', state.node ?? '')],
    isTransitional: true,
    // It tries a mount again after up to two minutes.
    backOff: 120_000,
  };
}
