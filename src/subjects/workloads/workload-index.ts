import { livesOf, type Life } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { registryNamespace } from '../../registry/layout.ts';
import { namespaces } from '../cluster/namespace-source.ts';
import { beginningOf } from '../facts.ts';
import { partsOf } from '../trouble.ts';
import { controllers, type ControllerState } from './controller-source.ts';
import { pods, type PodState } from './pod-source.ts';
import { podSpecs, type PodSpec } from './pod-spec-source.ts';

export interface SeenPod extends Life<PodState> {
  spec?: PodSpec;
  controller?: Life<ControllerState>;
  /** What its troubles are told of: its workload, or the CronJob of that. */
  workload: string;
}

export const seenControllers = perRecording((recording) => controllers.flatMap((each) => livesOf(recording, each)));

/** By uid. */
export const seenPods = perRecording((recording) => {
  const specs = new Map(livesOf(recording, podSpecs).map(({ uid, last }) => [uid, last.state]));
  const bySubject = Map.groupBy(seenControllers(recording), ({ first }) => first.state.subject);
  const seen = livesOf(recording, pods).map((life): SeenPod => {
    const { workload } = life.first.state;
    const lives = bySubject.get(workload) ?? [];
    // Two watches deliver in any order.
    const controller = lives.findLast((each) => beginningOf(each) <= life.first.at + 1000) ?? lives[0];
    return { ...life, spec: specs.get(life.uid), controller, workload: controller ? workloadOf(controller) : workload };
  });
  return new Map(seen.map((pod) => [pod.uid, pod]));
});

/** Each run of a CronJob is a Job of another name, and what recurs is one trouble. */
export const workloadOf = ({ last: { state } }: Life<ControllerState>): string =>
  state.owner && partsOf(state.owner).kind === 'cronjob' ? state.owner : state.subject;

/** Part of what kind and kindguard install, and not of the job. */
export function isClusterOwn(recording: Recording, pod: SeenPod): boolean {
  const { namespace = '' } = partsOf(pod.workload);
  if (!['kube-system', 'local-path-storage'].includes(namespace)) return namespace === registryNamespace;
  const system = livesOf(recording, namespaces).find(({ first }) => first.state.subject === 'namespace/kube-system');
  const { createdAt, release, owner } = (pod.controller ?? pod).first.state;
  return !release && ((!pod.controller && !owner) || createdAt - (system?.first.state.createdAt ?? 0) < 30_000);
}

const byWorkload = perRecording((recording) => Map.groupBy(seenPods(recording).values(), ({ workload }) => workload));

export const podsOfWorkload = (recording: Recording, workload: string): SeenPod[] =>
  byWorkload(recording).get(workload) ?? [];

const byNamespace = perRecording((recording) =>
  Map.groupBy(seenPods(recording).values(), ({ workload }) => partsOf(workload).namespace),
);

export const podsIn = (recording: Recording, namespace?: string): SeenPod[] =>
  byNamespace(recording).get(namespace) ?? [];
