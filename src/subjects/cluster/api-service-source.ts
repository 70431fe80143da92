import type { V1APIService } from '@kubernetes/client-node';
import type { Raw } from '../../kube/objects.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { factsOf, keptConditions, type Facts, type KeptCondition } from '../facts.ts';
import { subjectOf } from '../trouble.ts';

/** An API that a pod serves. Those that the API server serves itself are left out. */
export interface ApiServiceState extends Facts {
  /** The Service's subject. */
  backend: string;
  unavailable?: KeptCondition;
}

export const apiServices = explainingSource(
  'apiservices',
  '/apis/apiregistration.k8s.io/v1/apiservices',
  (object: Raw<V1APIService>, scope): ApiServiceState | undefined => {
    const { namespace, name } = object.spec?.service ?? {};
    if (!name) return undefined;
    const [unavailable] = keptConditions(
      scope,
      object.status?.conditions?.filter(({ status }) => status !== 'True'),
    );
    return { ...factsOf('APIService', object), backend: subjectOf(namespace, 'Service', name), unavailable };
  },
);
