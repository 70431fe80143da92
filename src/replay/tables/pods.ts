import type { V1ContainerStateTerminated, V1Pod } from '@kubernetes/client-node';
import type { Json } from '../../kube/objects.ts';
import type { Pod } from '../../kube/pods.ts';
import { Age, age, columnsOf, count, isTrue, none, type Loose } from './columns.ts';

export const podColumns = columnsOf<V1Pod>({
  Ready: (pod) => `${standingOf(pod).ready}/${count(pod.spec?.containers) + sidecarsOf(pod).length}`,
  Status: (pod) => standingOf(pod).word,
  Restarts(pod, now) {
    const { counted } = standingOf(pod);
    const restarts = counted.reduce((sum, { restartCount = 0 }) => sum + restartCount, 0);
    const ends = counted.flatMap(({ lastState }) => lastState?.terminated?.finishedAt ?? []).sort();
    return restarts > 0 && ends.length > 0 ? `${restarts} (${age(ends.at(-1), now)} ago)` : String(restarts);
  },
  Age,
  '+IP': ({ status }) => status?.podIP ?? none,
  '+Node': ({ spec }) => spec?.nodeName ?? none,
  '+Nominated Node': ({ status }) => status?.nominatedNodeName ?? none,
  '+Readiness Gates'(pod) {
    const gates = pod.spec?.readinessGates ?? [];
    const open = gates.filter(({ conditionType }) => isTrue(pod, conditionType));
    return gates.length > 0 ? `${open.length}/${gates.length}` : none;
  },
});

const sidecarsOf = ({ spec }: Loose<Pod>) =>
  (spec?.initContainers ?? []).filter(({ restartPolicy }) => restartPolicy === 'Always').map(({ name }) => name);

const endOf = ({ reason, signal, exitCode }: Loose<Json<V1ContainerStateTerminated>>): string =>
  reason || (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);

/** The word for the pod, how many containers are ready, and those whose restarts count. */
function standingOf(pod: Loose<Pod>) {
  const {
    phase,
    reason,
    conditions = [],
    initContainerStatuses: inits = [],
    containerStatuses = [],
  } = pod.status ?? {};
  const isSidecar = ({ name }: { name?: string }) => sidecarsOf(pod).includes(name);
  const blocker = inits.find((each) => each.state?.terminated?.exitCode !== 0 && !(isSidecar(each) && each.started));
  const reached = blocker ? inits.slice(0, inits.indexOf(blocker) + 1) : inits;
  const hasBegun = !blocker || isTrue(pod, 'Initialized');
  const main = hasBegun ? containerStatuses : [];
  const running = main.filter(({ ready, state }) => ready && state?.running);

  let word = conditions.some((each) => each.reason === 'SchedulingGated') ? 'SchedulingGated' : reason || phase;
  if (blocker) {
    const { terminated, waiting } = blocker.state ?? {};
    const progress = `${reached.length - 1}/${count(pod.spec?.initContainers)}`;
    word = `Init:${terminated ? endOf(terminated) : waiting?.reason?.replace('PodInitializing', '') || progress}`;
  }
  word =
    main.map(({ state }) => state?.waiting?.reason || (state?.terminated && endOf(state.terminated))).find(Boolean) ??
    word;
  if (word === 'Completed') {
    const failure = main.map(({ state }) => state?.terminated).find((each) => each?.exitCode);
    if (running.length > 0 && isTrue(pod, 'Ready')) word = 'Running';
    else if (failure) word = endOf(failure);
    else if (running.length > 0) word = 'NotReady';
  }
  if (pod.metadata?.deletionTimestamp) {
    if (reason === 'NodeLost') word = 'Unknown';
    else if (phase !== 'Succeeded' && phase !== 'Failed') word = 'Terminating';
  }
  const sidecars = reached.filter(isSidecar);
  return {
    word,
    ready: running.length + sidecars.filter(({ started, ready }) => started && ready).length,
    counted: hasBegun ? [...sidecars, ...main] : reached,
  };
}
