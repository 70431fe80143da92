import type { V1Node } from '@kubernetes/client-node';
import { abridged } from '../../base/text.ts';
import { eventEvidence, type SeenEvent } from '../../history/events.ts';
import { namesakes, objectsOf } from '../../history/objects.ts';
import { claimsOf, containerSpecsOf, selectedNode, type SeenPod } from '../../history/pods.ts';
import type { Raw } from '../../kube/objects.ts';
import { containersOf } from '../../kube/pod-health.ts';
import type { Pod } from '../../kube/pods.ts';
import { conditionText } from '../../readiness/verdict.ts';
import { seenUntil, type Recording } from '../../recording/recording.ts';
import { linksTo, statusEvidence } from '../problem.ts';
import { inContainer, linkToNode, nodeNameOf, specOf, type Diagnosis } from './diagnosis.ts';
import type { PodEpisode } from './pod-episodes.ts';

// Why a pod's containers do not get to run.

export function schedulingFault(recording: Recording, pod: SeenPod, version: Pod): Diagnosis | undefined {
  const { spec, status } = version;
  if (spec?.nodeName) return undefined;
  if (spec?.schedulingGates?.length) {
    const message = `is held back by the scheduling gate ${spec.schedulingGates.map(({ name }) => name).join(', ')}`;
    return { reason: 'unschedulable:gated', message, evidence: [], field: { key: 'schedulingGates' } };
  }
  const claims = claimsOf(version).flatMap((name) =>
    namesakes(recording, 'persistentvolumeclaims', pod.namespace, name),
  );
  // Once it has chosen a node, the scheduler waits ten minutes for the volume without a word.
  const awaited = claims.find(({ last: { state } }) => {
    const { annotations = {} } = state.metadata;
    return annotations[selectedNode] && !annotations['pv.kubernetes.io/bind-completed'];
  });
  if (awaited) {
    const message = `waits for the volume of its claim ${awaited.name}`;
    return { reason: 'unschedulable:volume', message, evidence: [], links: linksTo('mounts', claims) };
  }
  const condition = status?.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  if (!condition) {
    const message = `is not scheduled: the scheduler "${spec?.schedulerName ?? 'default-scheduler'}" has not looked at it`;
    return { reason: 'unschedulable:unseen', message, evidence: [] };
  }
  const why = obstaclesIn(condition.message ?? condition.reason ?? '');
  const scarce = /Insufficient ([\w./-]*\w)/.exec(why)?.[1];
  const asked = containerSpecsOf(version).flatMap(({ resources }) => resources?.requests?.[scarce ?? ''] ?? []);
  const selector = /node affinity\/selector/.test(why) ? Object.entries(spec?.nodeSelector ?? {}) : [];
  const detail = [
    asked.length > 0 && `. It requests ${asked.join(' + ')} of ${scarce}`,
    selector.length > 0 && `. Its nodeSelector is ${selector.map((pair) => pair.join('=')).join(',')}`,
  ];
  const unfit = /taint|unschedulable/.test(why) ? objectsOf(recording, 'nodes') : [];
  return {
    reason: 'unschedulable',
    message: `cannot be scheduled: ${why}${detail.filter(Boolean).join('')}`,
    brief: 'cannot be scheduled',
    field: scarce && asked[0] ? { key: scarce, value: asked[0] } : selector[0] && { key: 'nodeSelector' },
    evidence: [statusEvidence(conditionText(condition))],
    links: [...linksTo('mounts', /volume/i.test(why) ? claims : []), ...linksTo('node', unfit)],
    clues: [{ text: why }],
  };
}

/** The scheduler counts every node. The control plane's taint, and the other nodes of a DaemonSet, are rarely why. */
function obstaclesIn(message: string): string {
  const all = message
    .replace(/^0\/\d+ nodes are available: /, '')
    .replace(/\.? (no new claims to deallocate, )?preemption: .*|\. not found$|\.$/, '')
    .split(/, (?=\d+ )/);
  const usual =
    /untolerated taint( \{node-role\.kubernetes\.io\/control-plane|\(s\)$)|satisfy plugin\(s\) \[NodeAffinity/;
  const others = all.filter((each) => !usual.test(each));
  return (others.length > 0 ? others : all).join(', ');
}

export function pullFault(recording: Recording, { pod, sightings }: PodEpisode, version: Pod): Diagnosis | undefined {
  const container = containersOf(version).find(({ pull }) => pull);
  if (!container?.pull) return undefined;
  const { image = container.pull.image, imagePullPolicy } = specOf(pod, container.name) ?? {};
  // While it backs off, an older kubelet no longer says why.
  const errors = sightings.flatMap(({ state }) =>
    containersOf(state).flatMap(({ name, pull }) => (name === container.name && pull ? pull.error : [])),
  );
  const error = errors.findLast((each) => !each.startsWith('Back-off')) ?? container.pull.error;
  const said = { evidence: [statusEvidence(error)], field: { key: 'image', value: image } };
  const onNode = namesakes<Raw<V1Node>>(recording, 'nodes', undefined, nodeNameOf(pod))
    .flatMap(({ last }) => last.state.status?.images ?? [])
    .flatMap(({ names }) => names ?? []);
  const named = /[:@][^/]*$/.test(image) ? image : `${image}:latest`;
  const isOnNode = onNode.some((each) => each === named || each.replace(/^docker\.io\/(library\/)?/, '') === named);
  if (imagePullPolicy === 'Always' && isOnNode) {
    const message = `cannot pull ${image}. The node has that image, but the pull policy is Always${named.endsWith(':latest') ? ', the default for "latest"' : ''}`;
    return { ...said, reason: 'image-pull', message, remedy: 'set imagePullPolicy: IfNotPresent.' };
  }
  // Each layer of the runtime repeats the image's name before the one that knows why.
  const why = error.replace(
    /^(?:.*?(?:ErrImagePull|rpc error.*? desc =|failed to (?:pull and unpack image|resolve (?:reference|image))(?: "[^"]*")?|failed to do request):? )+/,
    '',
  );
  const message = `cannot pull ${image}: ${abridged(why.replace(`${image}: `, ''), 300)}`;
  return { ...said, reason: 'image-pull', message };
}

export function creationFault(
  recording: Recording,
  { pod, since, until }: PodEpisode,
  version: Pod,
  events: SeenEvent[],
): Diagnosis | undefined {
  const containers = containersOf(version);
  const refused = containers.find(({ waiting = '' }) => /Error$/.test(waiting) && waiting !== 'RunContainerError');
  if (refused) {
    const text = refused.waitingMessage ?? refused.waiting ?? '';
    const message = `cannot start${inContainer(pod, refused.name)}: ${text.replace(/ \(pod: .*/, '')}`;
    const evidence = [statusEvidence(`${refused.waiting}: ${text}`)];
    return { reason: 'container-config', message, evidence, clues: [{ text }] };
  }
  const rest = containers.filter(({ name, healthy, restarts }) => !(healthy && !restarts && specOf(pod, name)?.isInit));
  if (rest.some(({ runningSince, exit }) => runningSince ?? exit)) return undefined;
  // A pull begins, and an init container runs, once all else is set up. What took longer has held the pod up.
  const pull = events.findLast(({ reason }) => reason === 'Pulling');
  const pulled = pull && events.find(({ reason, until }) => reason === 'Pulled' && until >= pull.until);
  const pullEnd = pulled?.until ?? Math.min(until, seenUntil(recording));
  const slowPullAt = pull && pullEnd - pull.until > pull.until - since ? pull.until : 0;
  const setUpAt = Math.max(slowPullAt, ...containers.map(({ exit }) => exit?.at ?? 0));
  // The kubelet's summary of all volumes says less than its word on the one that fails.
  const warnings = events.filter(
    ({ isWarning, reason, until }) => isWarning && reason !== 'FailedScheduling' && until >= setUpAt,
  );
  const event = warnings.findLast(({ message }) => !/timed out waiting/.test(message)) ?? warnings.at(-1);
  const brief = 'cannot start';
  const evidence = warnings.slice(-3).map(eventEvidence);
  if (event)
    return {
      reason: 'pod-setup',
      message: `${brief}: ${event.message}`,
      brief,
      evidence,
      clues: [{ text: event.message }],
    };
  const doing = pull && !pulled ? pull.message.replace('Pulling', 'pulling the') : `starting on ${nodeNameOf(pod)}`;
  return { reason: 'slow-start', message: `is still ${doing}`, evidence, links: linkToNode(recording, pod) };
}
