import type { V1Job } from '@kubernetes/client-node';
import { counted } from '../../base/text.ts';
import type { Raw } from '../../kube/objects.ts';
import { progressOf, workloadKinds, type Workload } from '../../kube/rollout.ts';
import { whyNoQuotes, type Scope } from '../../recording/source.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { factsOf, keptConditions, type Facts, type KeptCondition } from '../facts.ts';

/** A Deployment, a DaemonSet, a StatefulSet or a Job. */
export interface ControllerState extends Facts {
  /** Of its pods. */
  labels?: Record<string, string>;
  wanted: number;
  /** What is not as its spec asks, by its own status. It reads on from "it". */
  lack?: string;
  /** Those that tell of a failure. */
  conditions: KeptCondition[];
}

export const controllers = [
  ...workloadKinds.map((kind) => {
    const plural = `${kind.toLowerCase()}s`;
    return explainingSource(plural, `/apis/apps/v1/${plural}`, (object: Workload, scope) =>
      workloadState({ ...object, kind } as Workload, scope),
    );
  }),
  explainingSource('jobs', '/apis/batch/v1/jobs', jobState),
];

function workloadState(workload: Workload, scope: Scope): ControllerState {
  const failures = workload.status?.conditions
    ?.filter(({ type }) => type === 'ReplicaFailure')
    .map((each) => (whyNoQuotes(scope) ? { ...each, message: each.reason } : each));
  return {
    ...factsOf(workload.kind, workload),
    labels: workload.spec?.template.metadata?.labels,
    wanted: progressOf(workload).wanted,
    lack: lackOf(workload),
    conditions: keptConditions(scope, failures),
  };
}

function lackOf(workload: Workload): string | undefined {
  const { wanted, toUpdate, updated, available } = progressOf(workload);
  if ((workload.status?.observedGeneration ?? 0) < (workload.metadata.generation ?? 0))
    return 'has not been seen by its controller';
  if (workload.kind === 'Deployment' && workload.spec?.paused && updated < toUpdate)
    return `is paused, with ${updated} of ${toUpdate} pods up to date`;
  if (available < wanted) return `has ${available} of ${wanted} pods available`;
  // While a rollout goes on, the available pods may be the old ones.
  const old = workload.kind === 'Deployment' ? (workload.status?.replicas ?? 0) - updated : 0;
  if (old > 0) return `still has ${counted(old, 'old pod')}`;
  const isOnDelete = workload.kind !== 'Deployment' && workload.spec?.updateStrategy?.type === 'OnDelete';
  return updated < toUpdate && !isOnDelete ? `has ${updated} of ${toUpdate} pods up to date` : undefined;
}

function jobState(job: Raw<V1Job>, scope: Scope): ControllerState {
  const holding = job.status?.conditions?.filter(({ status }) => status === 'True') ?? [];
  const failures = holding.filter(({ type }) => type === 'Failed' || type === 'FailureTarget').slice(-1);
  const isComplete = holding.some(({ type }) => type === 'Complete');
  const unfinished = job.spec?.suspend ? 'is suspended' : 'has not completed';
  return {
    ...factsOf('Job', job),
    labels: job.spec?.template.metadata?.labels,
    wanted: job.spec?.completions ?? 1,
    lack: isComplete ? undefined : failures.length > 0 ? 'has failed' : unfinished,
    conditions: keptConditions(scope, failures),
  };
}
