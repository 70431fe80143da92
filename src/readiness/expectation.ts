import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import { isFields, type Fields } from '../base/fields.ts';
import type { KubeObject, Raw } from '../kube/objects.ts';
import { conditionsIn } from './conditions.ts';
import { conventions } from './conventions.ts';
import { isPhaseField } from './status-fields.ts';

/** What a kind's controller is known to write. An object that lacks it has not been reconciled yet. */
export interface Expectation {
  status?: boolean;
  conditions?: boolean;
  readyCondition?: boolean;
  /** Go leaves out a count of 0. */
  readyReplicas?: boolean;
}

export const statusOf = (object: KubeObject): Fields => {
  const { status } = object as { status?: unknown };
  return isFields(status) ? status : typeof status === 'string' ? { status } : {};
};

/** The stored version needs no conversion. */
export function storedVersionOf({ spec }: Raw<V1CustomResourceDefinition>) {
  const served = spec.versions.filter((each) => each.served);
  return served.find(({ storage }) => storage) ?? served[0];
}

/** From what the CRD declares, and from what the objects of its kind have. */
export function expectationOf(crd: Raw<V1CustomResourceDefinition> | undefined, objects: KubeObject[]): Expectation {
  const version = crd && storedVersionOf(crd);
  const declared = Object.keys(version?.schema?.openAPIV3Schema?.properties?.status?.properties ?? {});
  const statuses = objects.map(statusOf);
  const fields = [...new Set([...declared, ...statuses.flatMap((status) => Object.keys(status))])];
  return {
    status: fields.some((key) => ['conditions', 'ready', 'readyReplicas'].includes(key) || isPhaseField(key)),
    conditions: declared.includes('conditions'),
    readyCondition: statuses.some(({ conditions }) => conditionsIn(conditions).some(({ type }) => type === 'Ready')),
    readyReplicas: fields.includes('readyReplicas'),
  };
}

export function neverGetsStatus(object: KubeObject): boolean {
  const { apiVersion = '', kind = '', spec } = object as KubeObject & { spec?: { type?: unknown } | null };
  const [group = ''] = apiVersion.split('/');
  return conventions.withoutStatus.some(
    (each) =>
      each.group.test(group) && (each.kind?.test(kind) ?? true) && (!each.specType || each.specType === spec?.type),
  );
}
