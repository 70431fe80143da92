import type { V1DaemonSet, V1Deployment, V1StatefulSet } from '@kubernetes/client-node';
import type { Api } from './api.ts';
import { selectorText } from './label-selector.ts';
import type { KubeObject, Raw } from './objects.ts';
import { whyUnwell } from './pod-health.ts';
import { isPodReady, listPods, type Pod } from './pods.ts';

export const workloadKinds = ['Deployment', 'DaemonSet', 'StatefulSet'] as const;
export type WorkloadKind = (typeof workloadKinds)[number];

export interface WorkloadRef {
  kind: WorkloadKind;
  namespace: string;
  name: string;
}

export type Workload =
  | (Raw<V1Deployment> & { kind: 'Deployment' })
  | (Raw<V1DaemonSet> & { kind: 'DaemonSet' })
  | (Raw<V1StatefulSet> & { kind: 'StatefulSet' });

export interface Rollout {
  workload: Workload;
  /** The workload's own pods, of every revision. */
  pods: Pod[];
}

interface Progress {
  wanted: number;
  /** Fewer than `wanted` where the update strategy leaves some pods alone. */
  toUpdate: number;
  updated: number;
  available: number;
}

export const isWorkloadKind = (kind: string): kind is WorkloadKind => workloadKinds.some((each) => each === kind);

/** Undefined when the server says that the workload does not exist. */
export async function readRollout(api: Api, ref: WorkloadRef, signal: AbortSignal): Promise<Rollout | undefined> {
  const apps = `/apis/apps/v1/namespaces/${ref.namespace}`;
  const workload = await api.find<Workload>(`${apps}/${ref.kind.toLowerCase()}s/${ref.name}`, { signal });
  if (!workload) return undefined;
  const selector = selectorText(workload.spec?.selector);
  const [pods, replicaSets] = await Promise.all([
    listPods(api, { namespace: ref.namespace, selector }, signal),
    ref.kind === 'Deployment'
      ? api.list(`${apps}/replicasets`, { signal, query: { labelSelector: selector } })
      : undefined,
  ]);
  // Selectors of different workloads may overlap, so ownership decides.
  const owners = replicaSets ? ownedBy([workload], replicaSets.items) : [workload];
  return { workload, pods: ownedBy(owners, pods) };
}

/** What keeps the rollout from being complete at the current generation with its old pods gone, if anything does. */
export function rolloutProblem({ workload, pods }: Rollout): string | undefined {
  const { generation = 0, deletionTimestamp } = workload.metadata;
  const observed = workload.status?.observedGeneration ?? 0;
  if (deletionTimestamp) return 'it is being deleted';
  if (observed < generation) return `its controller has seen generation ${observed}, not yet ${generation}`;

  const { wanted, toUpdate, updated, available } = progressOf(workload);
  const living = pods.filter(({ status }) => status?.phase !== 'Succeeded' && status?.phase !== 'Failed');
  const leaving = living.find(({ metadata }) => metadata.deletionTimestamp);
  const staying = living.filter(({ metadata }) => !metadata.deletionTimestamp);
  // The workload's status lags behind its pods, so they are counted too.
  const ready = Math.min(available, staying.filter(isPodReady).length);
  const why = obstacle(workload, staying);

  if (updated < toUpdate) return `${updated} of ${toUpdate} pods are up to date${why}`;
  if (ready < wanted) return `${ready} of ${wanted} pods are available${why}`;
  if (staying.length > wanted) return `${staying.length} pods are there, where ${wanted} should remain${why}`;
  if (leaving) return `the old pod ${leaving.metadata.name} is still terminating`;
  return undefined;
}

function ownedBy<T extends KubeObject>(owners: KubeObject[], objects: T[]): T[] {
  const uids = new Set(owners.map(({ metadata }) => metadata.uid));
  return objects.filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uids.has(uid)));
}

export function progressOf(workload: Workload): Progress {
  if (workload.kind === 'DaemonSet') {
    const { desiredNumberScheduled = 0, updatedNumberScheduled = 0, numberAvailable = 0 } = workload.status ?? {};
    const wanted = desiredNumberScheduled;
    return { wanted, toUpdate: wanted, updated: updatedNumberScheduled, available: numberAvailable };
  }
  const wanted = workload.spec?.replicas ?? 1;
  const partition = workload.kind === 'StatefulSet' ? workload.spec?.updateStrategy?.rollingUpdate?.partition : 0;
  const { updatedReplicas = 0, availableReplicas = 0 } = workload.status ?? {};
  return { wanted, toUpdate: wanted - (partition ?? 0), updated: updatedReplicas, available: availableReplicas };
}

function obstacle(workload: Workload, pods: Pod[]): string {
  const unready = pods.find((pod) => !isPodReady(pod));
  const why = unready && whyUnwell(unready);
  if (unready) return `; pod ${unready.metadata.name} is not ready${why ? ` (${why})` : ''}`;
  const failure = workload.status?.conditions?.find(({ type }) => type === 'ReplicaFailure');
  if (failure) return `; ${failure.message ?? 'its pods cannot be created'}`;
  if (workload.kind === 'Deployment') return workload.spec?.paused ? '; it is paused' : '';
  return workload.spec?.updateStrategy?.type === 'OnDelete' ? '; with OnDelete, old pods stay until deleted' : '';
}
