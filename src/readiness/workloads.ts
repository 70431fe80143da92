import type { V1Job, V1ReplicaSet } from '@kubernetes/client-node';
import { counted } from '../base/text.ts';
import type { Raw } from '../kube/objects.ts';
import { progressOf, type Workload } from '../kube/rollout.ts';
import { conditionsIn } from './conditions.ts';
import { failed, notYet, ready, type Readiness } from './verdict.ts';

const isUnseen = ({ metadata, status }: Workload | Raw<V1ReplicaSet>): boolean =>
  (status?.observedGeneration ?? 0) < (metadata.generation ?? 0);

const refusalsOf = ({ status }: Workload | Raw<V1ReplicaSet>) =>
  conditionsIn(status?.conditions).filter(({ type, status }) => type === 'ReplicaFailure' && status === 'True');

/** By its own status, which lags behind its pods. */
export function workloadReadiness(workload: Workload): Readiness {
  const { wanted, toUpdate, updated, available } = progressOf(workload);
  const lacks = (why: string) => notYet(why, refusalsOf(workload));
  const upToDate = `${updated} of ${toUpdate} pods up to date`;
  if (isUnseen(workload)) return notYet('has not been seen by its controller');
  if (workload.kind === 'Deployment' && workload.spec?.paused && updated < toUpdate)
    return notYet(`is paused, with ${upToDate}`);
  if (available < wanted) return lacks(`has ${available} of ${wanted} pods available`);
  // While a rollout goes on, the available pods may be the old ones.
  const old = workload.kind === 'Deployment' ? (workload.status?.replicas ?? 0) - updated : 0;
  if (old > 0) return lacks(`still has ${counted(old, 'old pod')}`);
  if (updated < toUpdate) {
    const isOnDelete = workload.kind !== 'Deployment' && workload.spec?.updateStrategy?.type === 'OnDelete';
    return lacks(`has ${upToDate}${isOnDelete ? ': with OnDelete, old pods stay until they are deleted' : ''}`);
  }
  return workload.kind === 'DaemonSet' && wanted === 0
    ? { is: 'ready', why: 'fits no node, so it runs no pod' }
    : ready;
}

/** A ReplicationController has the same fields. */
export function replicaSetReadiness(replicaSet: Raw<V1ReplicaSet>): Readiness {
  const [wanted, available] = [replicaSet.spec?.replicas ?? 1, replicaSet.status?.availableReplicas ?? 0];
  const refusals = refusalsOf(replicaSet);
  if (isUnseen(replicaSet) && refusals.length === 0) return notYet('has not been seen by its controller');
  return available < wanted ? notYet(`has ${available} of ${wanted} pods available`, refusals) : ready;
}

export function jobReadiness(job: Raw<V1Job>): Readiness {
  const holding = conditionsIn(job.status?.conditions).filter(({ status }) => status === 'True');
  const failures = holding.filter(({ type }) => type === 'Failed' || type === 'FailureTarget');
  if (holding.some(({ type }) => type === 'Complete')) return ready;
  if (failures.length > 0) return failed('has failed', failures.slice(-1));
  return notYet(job.spec?.suspend ? 'is suspended' : 'has not completed');
}
