import type { V1Service } from '@kubernetes/client-node';
import { selects, type Labels } from '../kube/label-selector.ts';
import type { KubeObject, Raw } from '../kube/objects.ts';
import { groupKindOf } from '../readiness/readiness.ts';
import { registryNamespace } from '../registry/layout.ts';

interface Templated {
  template?: { metadata?: { labels?: Labels } };
  jobTemplate?: { spec?: Templated };
}

const isPod = (object: KubeObject): boolean => groupKindOf(object) === 'Pod';

export const isService = (object: KubeObject): object is Raw<V1Service> => groupKindOf(object) === 'Service';

function templateLabelsOf(object: KubeObject): Labels | undefined {
  const { spec } = object as { spec?: Templated | null };
  return (spec?.jobTemplate?.spec ?? spec)?.template?.metadata?.labels;
}

/** Why nothing is behind the Service, if nothing is. `isMeant`: it belongs to a workload that wants no pod just now. */
export function whyUnbacked(
  { spec }: Raw<V1Service>,
  neighbours: KubeObject[],
): { why: string; isMeant: boolean } | undefined {
  const { selector = {}, type } = spec ?? {};
  if (type === 'ExternalName' || Object.keys(selector).length === 0) return undefined;
  const isSelected = (labels?: Labels) => selects({ matchLabels: selector }, labels);
  if (neighbours.some((each) => isPod(each) && isSelected(each.metadata.labels))) return undefined;
  const isMeant = neighbours.some((each) => isSelected(templateLabelsOf(each)));
  const labels = Object.entries(selector).map(([key, value]) => `${key}=${value}`);
  return { why: `selects no pod: none has the labels ${labels.join(',')}`, isMeant };
}

const clustersOwn = ['kube-system', 'local-path-storage', registryNamespace];

/**
 * Whether something runs, or has run, beside an object that has no pod. Where the wait names namespaces, each is asked by
 * itself. Where it does not, the cluster's own pods count only for their neighbours.
 */
export function runsBeside({ metadata }: KubeObject, selected: KubeObject[], namespaces: string[]): boolean {
  return selected.some((each) => {
    const { namespace = '' } = each.metadata;
    const isNear = namespace === metadata.namespace || (namespaces.length === 0 && !clustersOwn.includes(namespace));
    return isNear && (isPod(each) || ['Job.batch', 'CronJob.batch'].includes(groupKindOf(each)));
  });
}
