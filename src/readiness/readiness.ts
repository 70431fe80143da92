import type { V1PersistentVolumeClaim, V1Service } from '@kubernetes/client-node';
import type { KubeObject, Raw } from '../kube/objects.ts';
import { conditionsIn } from './conditions.ts';
import { customResourceReadiness } from './custom-resource.ts';
import { statusOf, type Expectation } from './expectation.ts';
import { podReadiness } from './pod.ts';
import { failed, notYet, ready, type Readiness } from './verdict.ts';
import { jobReadiness, replicaSetReadiness, workloadReadiness } from './workloads.ts';

/** What an object cannot say of itself. */
export interface Circumstances {
  /** With it, a container that has only just started is not ready yet. */
  now?: number;
  /** For a custom resource: `expectationOf` its kind. Without it, one with no status cannot be judged. */
  expected?: Expectation;
}

/** The object needs its `apiVersion` and `kind`, which the items of a list lack. */
export function readinessOf(object: KubeObject, { now, expected = {} }: Circumstances = {}): Readiness {
  const judge = builtIn.get(groupKindOf(object));
  const verdict = judge ? judge(object as never, now) : customResourceReadiness(object, expected, now);
  if (!object.metadata.deletionTimestamp) return verdict;
  // To delete what has failed is to clear it away, unless only its time to live has run out.
  const { spec } = object as { spec?: { ttlSecondsAfterFinished?: unknown } | null };
  return verdict.is === 'failed' && spec?.ttlSecondsAfterFinished !== undefined ? verdict : notYet('is being deleted');
}

/** Such as `Deployment.apps`, or `Pod`. */
export const groupKindOf = ({ apiVersion = '', kind = '' }: Pick<KubeObject, 'apiVersion' | 'kind'>): string =>
  [kind, ...apiVersion.split('/').slice(0, -1)].join('.');

export const definitionKind = 'CustomResourceDefinition.apiextensions.k8s.io';

const needs =
  (type: string, otherwise: string) =>
  (object: KubeObject): Readiness => {
    const conditions = conditionsIn(statusOf(object).conditions);
    if (conditions.some((each) => each.type === type && each.status === 'True')) return ready;
    return notYet(
      otherwise,
      conditions.filter((each) => [type, 'NamesAccepted'].includes(each.type) && each.status !== 'True'),
    );
  };

function claimReadiness({ status }: Raw<V1PersistentVolumeClaim>): Readiness {
  if (status?.phase === 'Lost') return failed('has lost its volume');
  return status?.phase === 'Bound' ? ready : notYet('is not bound');
}

const serviceReadiness = ({ spec, status }: Raw<V1Service>): Readiness =>
  spec?.type === 'LoadBalancer' && !status?.loadBalancer?.ingress?.length
    ? notYet('is a LoadBalancer that has no address')
    : ready;

const builtIn = new Map<string, (object: never, now?: number) => Readiness>([
  ['Pod', podReadiness],
  ['Deployment.apps', workloadReadiness],
  ['StatefulSet.apps', workloadReadiness],
  ['DaemonSet.apps', workloadReadiness],
  ['ReplicaSet.apps', replicaSetReadiness],
  ['ReplicationController', replicaSetReadiness],
  ['Job.batch', jobReadiness],
  ['CronJob.batch', () => ready],
  ['PersistentVolumeClaim', claimReadiness],
  ['Service', serviceReadiness],
  ['Namespace', () => ready],
  ['Node', needs('Ready', 'is not Ready')],
  ['APIService.apiregistration.k8s.io', needs('Available', 'is not available')],
  [definitionKind, needs('Established', 'is not established')],
]);
