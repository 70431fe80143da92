import { qualifiedName } from '../../kube/objects.ts';
import { containerState, type ContainerState } from '../../kube/pod-health.ts';
import { containerStatuses, isPodReady, podsPath, type Pod } from '../../kube/pods.ts';
import { secretEnvOfPod } from '../../kube/secrets.ts';
import { whyNoQuotes, type Scope } from '../../recording/source.ts';
import { watchedSource } from '../../recording/watched-source.ts';
import { factsOf, kept, keptConditions, type Facts, type KeptCondition } from '../facts.ts';

export interface KeptContainer extends ContainerState {
  /** Why it waits, in the kubelet's words. */
  waitingMessage?: string;
  /** What the latest run that has ended left as its termination message. */
  exitMessage?: string;
}

export interface PodState extends Facts {
  /** `namespace/name` */
  name: string;
  /** `namespace/kind/name` of what the pod belongs to, or of the pod itself. */
  workload: string;
  node?: string;
  phase?: string;
  ready?: boolean;
  /** Why the pod as a whole has failed, as when it is evicted. */
  failure?: { reason: string; message?: string };
  /** Those that do not hold and say more than that the containers are not ready, and one that announces a disruption. */
  conditions?: KeptCondition[];
  containers: KeptContainer[];
}

/** A journal of session format 1 has a pod's containers, but no facts, node, phase, readiness or conditions. */
export const isOfFormat1 = ({ phase }: PodState): boolean => phase === undefined;

export const pods = watchedSource({
  name: 'pods',
  locate: () => Promise.resolve(podsPath()),
  digest(pod: Pod, scope) {
    scope.hide?.(secretEnvOfPod(pod));
    return podState(pod, scope);
  },
});

export function podState(pod: Pod, scope: Pick<Scope, 'filter' | 'session'>): PodState {
  const { phase, reason, message, conditions = [] } = pod.status ?? {};
  const telling = conditions.filter(({ type, status, reason = '' }) =>
    type === 'DisruptionTarget'
      ? status === 'True'
      : status === 'False' && !/^(Containers|PodCompleted|PodFailed|$)/.test(reason),
  );
  const facts = factsOf('Pod', pod);
  const workload = workloadOf(pod);
  return {
    ...facts,
    owner: facts.owner && workload,
    name: qualifiedName(pod),
    workload,
    node: pod.spec?.nodeName,
    phase,
    ready: isPodReady(pod),
    failure: reason ? { reason, message: kept(scope, message) } : undefined,
    conditions: telling.length > 0 ? keptConditions(scope, telling) : undefined,
    containers: containerStatuses(pod).map((status) => {
      const { state, lastState } = status;
      const container = containerState(status, scope.filter);
      const isTelling = !container.pull && container.waiting !== 'CrashLoopBackOff';
      return {
        ...container,
        waitingMessage: isTelling ? kept(scope, state?.waiting?.message) : undefined,
        exitMessage: whyNoQuotes(scope)
          ? undefined
          : kept(scope, (state?.terminated ?? lastState?.terminated)?.message),
      };
    }),
  };
}

function workloadOf({ metadata }: Pod): string {
  const { namespace = '', name, ownerReferences, labels } = metadata;
  const owner = ownerReferences?.find(({ controller, kind }) => controller && kind !== 'Node');
  if (!owner) return `${namespace}/pod/${name}`;
  const suffix = `-${labels?.['pod-template-hash'] ?? ''}`;
  if (owner.kind === 'ReplicaSet' && owner.name.endsWith(suffix))
    return `${namespace}/deployment/${owner.name.slice(0, -suffix.length)}`;
  return `${namespace}/${owner.kind.toLowerCase()}/${owner.name}`;
}
