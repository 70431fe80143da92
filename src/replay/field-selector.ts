import { qualifiedPlural } from '../kube/discovery.ts';
import type { KubeObject } from '../kube/objects.ts';
import { Refusal } from './answer.ts';
import { textOf, valuesAt } from './json-path.ts';
import type { Kind } from './snapshot.ts';

const reference = ['kind', 'namespace', 'name', 'uid', 'apiVersion', 'resourceVersion', 'fieldPath'];

// https://kubernetes.io/docs/concepts/overview/working-with-objects/field-selectors/#list-of-supported-fields
const selectable: Record<string, string[]> = {
  pods: [
    ...['spec.nodeName', 'spec.restartPolicy', 'spec.schedulerName', 'spec.serviceAccountName', 'spec.hostNetwork'],
    ...['status.phase', 'status.podIP', 'status.nominatedNodeName'],
  ],
  events: [...reference.map((key) => `involvedObject.${key}`), 'reason', 'reportingComponent', 'source', 'type'],
  'events.events.k8s.io': [...reference.map((key) => `regarding.${key}`), 'reason', 'reportingController', 'type'],
  secrets: ['type'],
  services: ['spec.clusterIP', 'spec.type'],
  namespaces: ['status.phase'],
  nodes: ['spec.unschedulable'],
  replicationcontrollers: ['status.replicas'],
  'replicasets.apps': ['status.replicas'],
  'jobs.batch': ['status.successful'],
  'certificatesigningrequests.certificates.k8s.io': ['spec.signerName'],
  'resourceslices.resource.k8s.io': ['spec.nodeName', 'spec.driver'],
};

/** Where a field is not the path of its value, or stands for something other than an empty text if it is absent. */
const irregular: Record<string, { paths?: string[]; absent?: string }> = {
  source: { paths: ['source.component', 'reportingComponent'] },
  'status.successful': { paths: ['status.succeeded'], absent: '0' },
  'status.replicas': { absent: '0' },
  'spec.hostNetwork': { absent: 'false' },
  'spec.unschedulable': { absent: 'false' },
};

/** The test that the parameter `fieldSelector` stands for. */
export function fieldFilter(kind: Kind, selector: string): (object: KubeObject) => boolean {
  const own = kind.definition?.selectableFields?.map(({ jsonPath }) => jsonPath.slice(1));
  const fields = ['metadata.name', 'metadata.namespace', ...(own ?? selectable[qualifiedPlural(kind)] ?? [])];
  const tests = (selector.match(/(?:\\.|[^,\\])+/g) ?? []).map((term) => {
    const [, field = term, operator, value = ''] = /^([^!=]*)(!=|==?)(.*)$/s.exec(term) ?? [];
    if (!operator) throw new Refusal('BadRequest', `invalid selector: '${selector}'; can't understand '${term}'`);
    if (!fields.includes(field)) throw new Refusal('BadRequest', `field label not supported: ${field}`);
    const { paths = [field], absent = '' } = (own ? undefined : irregular[field]) ?? {};
    const wanted = value.replaceAll(/\\(.)/g, '$1');
    return (object: KubeObject) => {
      const [found = absent] = paths.flatMap((path) => valuesAt(object, `.${path}`));
      return (textOf(found) === wanted) === (operator !== '!=');
    };
  });
  return (object) => tests.every((test) => test(object));
}
