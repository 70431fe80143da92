import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import type { Raw } from '../../kube/objects.ts';
import { storedVersionOf } from '../../readiness/expectation.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { factsOf, keptConditions, type Facts, type KeptCondition } from '../facts.ts';
import { subjectOf } from '../trouble.ts';

export interface Definition extends Facts {
  group: string;
  kind: string;
  /** The plural. */
  resource: string;
  /** The one to watch: the stored version needs no conversion. Absent until the kind is served. */
  version?: string;
  /** Its schema has `status.conditions`, so an object without any has not been reconciled. */
  declaresConditions?: boolean;
  hasStatus?: boolean;
  /** The subject of its conversion webhook's Service. */
  converter?: string;
  /** Why it is not served. */
  conditions: KeptCondition[];
}

export const definitions = explainingSource(
  'crds',
  '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
  definitionOf,
  { title: 'CRDs' },
);

function definitionOf(crd: Raw<V1CustomResourceDefinition>, scope: Parameters<typeof keptConditions>[0]): Definition {
  const { group, names, conversion } = crd.spec;
  const conditions = crd.status?.conditions ?? [];
  const version = storedVersionOf(crd);
  const isEstablished = conditions.some(({ type, status }) => type === 'Established' && status === 'True');
  const status = version?.schema?.openAPIV3Schema?.properties?.status;
  const service = conversion?.webhook?.clientConfig?.service;
  return {
    ...factsOf('CustomResourceDefinition', crd),
    group,
    kind: names.kind,
    resource: names.plural,
    version: isEstablished ? version?.name : undefined,
    declaresConditions: status?.properties?.conditions ? true : undefined,
    hasStatus: (status ?? version?.subresources?.status) ? true : undefined,
    converter: service && subjectOf(service.namespace, 'Service', service.name),
    conditions: keptConditions(
      scope,
      conditions.filter(({ type, status }) => type === 'NamesAccepted' && status === 'False'),
    ),
  };
}
