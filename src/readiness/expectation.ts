import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import { isFields, type Fields } from '../base/fields.ts';
import type { KubeObject, Raw } from '../kube/objects.ts';
import { conditionsIn } from './conditions.ts';
import { conventions } from './conventions.ts';
import { isPhaseField } from './status-fields.ts';
import { hasWord } from './words.ts';

/** What a kind's controller is known to write. An object that lacks it has not been reconciled yet. */
export interface Expectation {
  status?: boolean;
  conditions?: boolean;
  readyCondition?: boolean;
  /** Go leaves out a count of 0. */
  readyReplicas?: boolean;
  /** Its objects run to an end, so `Running` is not the last phase. */
  finishes?: boolean;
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
  const properties = version?.schema?.openAPIV3Schema?.properties?.status?.properties ?? {};
  // The library's type calls it `_enum`.
  const schemas = properties as Record<string, { enum?: unknown[] }>;
  const declared = Object.keys(schemas);
  const statuses = objects.map(statusOf);
  const fields = [...new Set([...declared, ...statuses.flatMap((status) => Object.keys(status))])];
  const types = statuses.flatMap(({ conditions }) => conditionsIn(conditions).map(({ type }) => type));
  const phases: unknown[] = fields
    .filter(isPhaseField)
    .flatMap((key) => [...(schemas[key]?.enum ?? []), ...statuses.map((status) => status[key])]);
  return {
    status:
      declared.includes('conditions') ||
      // That another object has reported a fault or an event does not mean that each one reports.
      types.some((type) => hasWord(type, conventions.required)) ||
      fields.some((key) => ['ready', 'readyReplicas', 'parents'].includes(key) || isPhaseField(key)),
    conditions: declared.includes('conditions'),
    readyCondition: types.includes('Ready'),
    readyReplicas: fields.includes('readyReplicas'),
    finishes: phases.some((phase) => typeof phase === 'string' && hasWord(phase, conventions.finished)),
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
