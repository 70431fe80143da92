import { isClusterOwn, podsOfWorkload } from '../../history/pods.ts';
import { isPodReady } from '../../kube/pods.ts';
import { seenUntil, type Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import type { Problem } from '../problem.ts';
import { traitsOf } from '../reasons.ts';
import { withControllerProblems } from './controller-problems.ts';
import { workloadsGuard } from './guard.ts';
import { makingJobs, missingObjects } from './missing-objects.ts';
import { podProblems } from './pod-problems.ts';
import { failingLivenessProbes, idleAutoscalers } from './ready-problems.ts';

/** Pods, and the Deployments, DaemonSets, StatefulSets and Jobs that they belong to. */
export const workloads: Analyser = {
  name: 'workloads',
  guard: workloadsGuard,
  problems: (recording) => [
    ...withControllerProblems(recording, podProblems(recording)).filter((each) => !isOwnStart(recording, each)),
    ...failingLivenessProbes(recording),
    ...idleAutoscalers(recording),
  ],
  links: (recording, problem) => [...missingObjects(recording, problem), ...makingJobs(recording, problem)],
};

// kindnet makes a node Ready after 10 s, and a CoreDNS that missed its first probe gets the next after 10 more.
const ownStart = 45_000;

/** The cluster is handed over once one pod of CoreDNS serves, so a job that fails at once finds the other starting. */
function isOwnStart(recording: Recording, problem: Problem): boolean {
  const { object, since, until } = problem;
  if (!traitsOf(problem).isTransitional || until !== Infinity || seenUntil(recording) - since > ownStart) return false;
  return podsOfWorkload(recording, object).some(
    (pod) => !pod.gone && isPodReady(pod.last.state) && isClusterOwn(recording, pod),
  );
}
